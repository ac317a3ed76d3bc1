package pgnfs.mount;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver;
import pgnfs.access.Target;
import pgnfs.access.identity.Flavor;
import pgnfs.base.Bytes;
import pgnfs.export.ExportPath;
import pgnfs.export.Scope;
import pgnfs.fs.Admission;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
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

  /** An entry of EXPORT with the longest path and the longest host name. */
  private static final int MAX_EXPORT_BYTES = MAX_PATH_BYTES + 300;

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
      Target found = new MountPath(resolver, call).resolve(path);
      if (found.volume().admission() == Admission.BY_NAME) { // A claim's path is its key.
        Scope scope = found.verdict().scope();
        ExportPath export = scope.isWhole() ? ExportPath.of(found.volume().name()) : scope.export();
        mounts.add(new MountList.Entry(call.client(), export, path));
      }
      out.writeInt(OK).writeOpaque(resolver.encode(found.volume(), found.inode()));
      List<Flavor> flavors = found.verdict().flavors();
      out.writeInt(flavors.size());
      flavors.forEach(flavor -> out.writeInt(flavor.number()));
    } catch (ExportDenied e) {
      out.writeInt(status(FsError.ACCESS_DENIED));
    } catch (FsException e) {
      out.writeInt(status(e.error()));
    }
  }

  private void dump(InetAddress client, XdrWriter out) {
    for (MountList.Entry entry : mounts.entries()) {
      if (resolver.gatekeeper().hasRule(client, entry.export())) {
        out.writeBoolean(true).writeString(InetAddresses.toAddrString(entry.client()));
        out.writeOpaque(entry.path());
      }
    }
    out.writeBoolean(false);
  }

  private void export(InetAddress client, XdrWriter out) {
    int end = out.position() + MAX_LIST_BYTES - MAX_EXPORT_BYTES - Integer.BYTES;
    for (FileSystem volume : resolver.volumes().list()) {
      for (var export : resolver.gatekeeper().exportsOf(client, volume.name()).entrySet()) {
        if (out.position() <= end) {
          out.writeBoolean(true).writeOpaque(export.getKey().bytes());
          out.writeBoolean(true).writeString(export.getValue()).writeBoolean(false);
        }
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
