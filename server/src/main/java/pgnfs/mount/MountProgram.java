package pgnfs.mount;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.access.identity.Flavor;
import pgnfs.base.Bytes;
import pgnfs.fs.Admission;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** MOUNT version 3 (RFC 1813 appendix I). A client learns only of volumes that it may use. */
public final class MountProgram implements RpcProgram {
  private static final int MAX_PATH_BYTES = 1024; // MNTPATHLEN
  private static final int MAX_MOUNT_RESULT_BYTES = 128;
  private static final int MAX_LIST_BYTES = 1 << 20;

  /** An entry of EXPORT with the longest volume name and the longest network. */
  private static final int MAX_EXPORT_BYTES = 200;

  private static final int OK = 0;

  private final Resolver resolver;
  private final MountList mounts = new MountList();

  public MountProgram(Resolver resolver) {
    this.resolver = resolver;
  }

  @Override
  public Id id() {
    return new Id(100_005, 3);
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    InetAddress client = call.client();
    return switch (call.procedure()) {
      case 0 -> Task.NOTHING;
      case 1 -> { // MNT
        Bytes path = in.readOpaque(MAX_PATH_BYTES).compact();
        yield task(MAX_MOUNT_RESULT_BYTES, out -> mount(call, path, out));
      }
      case 2 -> task(MAX_LIST_BYTES, out -> dump(client, out)); // DUMP
      case 3 -> { // UMNT
        Bytes path = in.readOpaque(MAX_PATH_BYTES);
        yield task(0, out -> mounts.remove(client, path::equals));
      }
      case 4 -> task(0, out -> mounts.remove(client, path -> true)); // UMNTALL
      case 5 -> task(MAX_LIST_BYTES, out -> export(client, out)); // EXPORT
      default -> throw RpcError.procedureUnavailable();
    };
  }

  private static Task task(int maxResultBytes, Consumer<XdrWriter> body) {
    return new Task(Task.Mode.BLOCKING, maxResultBytes, (out, mayBlock) -> body.accept(out));
  }

  private void mount(RpcCall call, Bytes path, XdrWriter out) {
    try {
      List<Bytes> names = split(path);
      Target root =
          resolver.root(call, names.isEmpty() ? "" : names.get(0).toString(), Purpose.MOUNT);
      InodeId directory = walk(root, names.subList(1, names.size()));
      if (root.volume().admission() == Admission.BY_NAME) { // A claim's path is its key.
        mounts.add(new MountList.Entry(call.client(), root.volume().name(), path));
      }
      out.writeInt(OK).writeOpaque(resolver.encode(root.volume(), directory));
      List<Flavor> flavors = root.verdict().flavors();
      out.writeInt(flavors.size());
      flavors.forEach(flavor -> out.writeInt(flavor.number()));
    } catch (ExportDenied e) {
      out.writeInt(status(FsError.ACCESS_DENIED));
    } catch (FsException e) {
      out.writeInt(status(e.error()));
    }
  }

  /** Walks as the caller, so that a mount reaches no directory that LOOKUP could not. */
  private static InodeId walk(Target root, List<Bytes> names) {
    InodeId directory = root.inode();
    for (Bytes name : names) {
      Found found =
          name.equals(Name.DOT_DOT)
              ? root.volume().parent(root.caller(), directory)
              : root.volume().lookup(root.caller(), directory, new Name(name));
      if (found.file().type() != FileType.DIRECTORY) {
        throw new FsException(FsError.NOT_DIRECTORY);
      }
      directory = found.file().id();
    }
    return directory;
  }

  private static List<Bytes> split(Bytes path) {
    var names = new ArrayList<Bytes>();
    int start = 0;
    for (int end = 0; end <= path.length(); end++) {
      if (end == path.length() || path.get(end) == '/') {
        names.add(path.slice(start, end - start));
        start = end + 1;
      }
    }
    names.removeIf(name -> name.isEmpty() || name.equals(Name.DOT));
    return names;
  }

  private void dump(InetAddress client, XdrWriter out) {
    for (MountList.Entry entry : mounts.entries()) {
      if (resolver.gatekeeper().admittedAs(client, entry.volume()).isPresent()) {
        out.writeBoolean(true).writeString(InetAddresses.toAddrString(entry.client()));
        out.writeOpaque(entry.path());
      }
    }
    out.writeBoolean(false);
  }

  private void export(InetAddress client, XdrWriter out) {
    int end = out.position() + MAX_LIST_BYTES - MAX_EXPORT_BYTES - Integer.BYTES;
    for (FileSystem volume : resolver.volumes().list()) {
      Optional<String> group = resolver.gatekeeper().admittedAs(client, volume.name());
      if (group.isPresent() && out.position() <= end) {
        out.writeBoolean(true).writeString("/" + volume.name());
        out.writeBoolean(true).writeString(group.get()).writeBoolean(false);
      }
    }
    out.writeBoolean(false);
  }

  /** Returns the mountstat3 for an error (RFC 1813 5.1.5). */
  private static int status(FsError error) {
    return switch (error) {
      case NOT_PERMITTED -> 1;
      case NOT_FOUND, STALE -> 2;
      case IO, READ_ONLY, BUSY, NO_XATTR, XATTR_TOO_BIG, NOT_SUPPORTED -> 5;
      case ACCESS_DENIED -> 13;
      case NOT_DIRECTORY -> 20;
      case INVALID, BAD_NAME -> 22;
      case NAME_TOO_LONG -> 63;
      case EXISTS, IS_DIRECTORY, NOT_EMPTY, TOO_MANY_LINKS, FILE_TOO_BIG, NO_SPACE, GUARD_FAILED ->
          10_006;
    };
  }
}
