package pgnfs.nfs4j;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.status.AccessException;
import org.dcache.nfs.status.IsDirException;
import org.dcache.nfs.status.NoEntException;
import org.dcache.nfs.status.RoFsException;
import org.dcache.nfs.status.StaleException;
import org.dcache.nfs.vfs.Inode;
import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Grant;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;

/**
 * The volumes as the current call may see them, below one read-only root. It is the only way from a
 * handle to a file, and applies the export rules.
 */
final class Namespace {
  static final Inode ROOT = Inode.forFile(Handles.PSEUDO_ROOT.toArray());

  /** What to do with a file. */
  interface Use<T> {
    T apply(Target target) throws IOException;
  }

  private final Volumes volumes;
  private final Handles handles;
  private final Gatekeeper gatekeeper;

  Namespace(Volumes volumes, Handles handles, Gatekeeper gatekeeper) {
    this.volumes = volumes;
    this.handles = handles;
    this.gatekeeper = gatekeeper;
  }

  static boolean isRoot(Inode inode) {
    return inode.getFileIdKey().equals(ROOT.getFileIdKey());
  }

  <T> T use(Inode inode, Use<T> use) throws IOException {
    return Errors.translating(() -> use.apply(open(inode)));
  }

  <T> T change(Inode inode, Use<T> use) throws IOException {
    if (isRoot(inode)) {
      throw new RoFsException();
    }
    return use(
        inode,
        target -> {
          if (target.grant().readOnly()) {
            throw new RoFsException();
          }
          return use.apply(target);
        });
  }

  boolean isReadOnly(Inode inode) throws IOException {
    return isRoot(inode) || use(inode, it -> it.grant().readOnly() || !it.file().view().isLive());
  }

  /** Refuses a handle that is forged, or that the rules keep from this call. */
  void check(Inode inode) throws IOException {
    if (!isRoot(inode)) {
      use(inode, target -> target);
    }
  }

  /** Only for a second handle, inside {@link #use} or {@link #change}. */
  Target open(Inode inode) throws ChimeraNFSException {
    if (isRoot(inode)) {
      throw new IsDirException();
    }
    FileHandle handle = handles.decode(Bytes.wrap(inode.getFileIdKey().toBytes()));
    FileSystem volume = volumes.find(handle.volume()).orElseThrow(StaleException::new);
    Call call = Call.current();
    Grant grant =
        gatekeeper
            .admit(call.origin, call.credential, volume.name())
            .orElseThrow(AccessException::new);
    call.volume = volume;
    return new Target(volume, handle.inode(), grant);
  }

  Inode inode(FileSystem volume, InodeId file) {
    return Inode.forFile(handles.encode(new FileHandle(volume.id(), file)).toArray());
  }

  /** A volume that the client may not use is answered like one that does not exist. */
  Inode volumeRoot(String name) throws IOException {
    FileSystem volume =
        Errors.translating(() -> admittedAs(name).flatMap(as -> volumes.find(new VolumeName(name))))
            .orElseThrow(NoEntException::new);
    return inode(volume, volume.root());
  }

  List<FileSystem> visible() throws IOException {
    return Errors.translating(volumes::list).stream()
        .filter(volume -> admittedAs(volume.name().value()).isPresent())
        .toList();
  }

  /** Returns the network by which the client may use a volume, whether or not that exists. */
  Optional<String> admittedAs(String name) {
    return VolumeName.isValid(name)
        ? gatekeeper.admittedAs(Call.current().origin.address(), new VolumeName(name))
        : Optional.empty();
  }

  /** Tells whether a client that asks for a volume may use it. A refusal is logged. */
  boolean admits(String name) {
    Call call = Call.current();
    return VolumeName.isValid(name)
        && gatekeeper.admit(call.origin, call.credential, new VolumeName(name)).isPresent();
  }

  boolean admitsAnywhere() {
    return gatekeeper.admitsAnywhere(Call.current().origin.address());
  }
}
