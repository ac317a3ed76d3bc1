package pgnfs.nfs4j;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.status.IsDirException;
import org.dcache.nfs.status.NoEntException;
import org.dcache.nfs.status.RoFsException;
import org.dcache.nfs.status.XDevException;
import org.dcache.nfs.vfs.Inode;
import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeName;
import pgnfs.handle.Handles;

/** The volumes as the current call may see them, below one read-only root. */
record Namespace(Resolver resolver) {
  static final Inode ROOT = Inode.forFile(Handles.PSEUDO_ROOT.toArray());

  /** What to do with a file. */
  interface Use<T> {
    T apply(Target target) throws IOException;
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
          if (target.verdict().grant().readOnly()) {
            throw new RoFsException();
          }
          return use.apply(target);
        });
  }

  boolean isReadOnly(Inode inode) throws IOException {
    return isRoot(inode) || use(inode, Target::isReadOnly);
  }

  /** Refuses a handle that is forged, or that the rules keep from this call. */
  void check(Inode inode) throws IOException {
    if (!isRoot(inode)) {
      use(inode, target -> target);
    }
  }

  /** Resolves a second handle, which must be in the same export. Only inside {@link #change}. */
  InodeId neighbor(Target first, Inode second) throws ChimeraNFSException {
    Target other = open(second);
    if (!first.isInExportOf(other)) {
      throw new XDevException();
    }
    return other.inode();
  }

  private Target open(Inode inode) throws ChimeraNFSException {
    if (isRoot(inode)) {
      throw new IsDirException();
    }
    Call call = Call.current();
    Target target =
        resolver.resolve(call, Bytes.wrap(inode.getFileIdKey().toBytes()), Purpose.BROWSE);
    call.volume = target.volume();
    return target;
  }

  Inode inode(FileSystem volume, InodeId file) {
    return Inode.forFile(resolver.encode(volume, file).toArray());
  }

  /** A volume that the client may not use is answered like one that does not exist. */
  Inode volumeRoot(String name) throws IOException {
    FileSystem volume =
        Errors.translating(
                () -> admittedAs(name).flatMap(as -> resolver.volumes().find(new VolumeName(name))))
            .orElseThrow(NoEntException::new);
    return inode(volume, volume.root());
  }

  List<FileSystem> visible() throws IOException {
    return Errors.translating(() -> resolver.visibleTo(Call.current().origin().address()));
  }

  /** Returns the network by which the client may use a volume, whether or not that exists. */
  Optional<String> admittedAs(String name) {
    return VolumeName.isValid(name)
        ? resolver
            .gatekeeper()
            .exportsOf(Call.current().origin().address(), new VolumeName(name))
            .values()
            .stream()
            .findFirst()
        : Optional.empty();
  }

  /** Tells whether a client that asks for a volume may use it. A refusal is logged. */
  boolean admits(String name) {
    Call call = Call.current();
    return VolumeName.isValid(name)
        && resolver
            .gatekeeper()
            .admit(call.origin(), call.credential(), new VolumeName(name))
            .isPresent();
  }

  boolean admitsAnywhere() {
    return resolver.gatekeeper().admitsAnywhere(Call.current().origin().address());
  }
}
