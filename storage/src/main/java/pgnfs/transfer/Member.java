package pgnfs.transfer;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.model.Mode;
import pgnfs.model.Xattrs;

/**
 * A file of a tree that is being copied: all that can be carried over, but for its contents.
 *
 * @param size that of a regular file, and otherwise zero
 * @param target for a symbolic link, where it leads
 * @param acl null if the source says nothing of one, so that the file inherits where it is put
 */
public record Member(
    TreePath path,
    FileType type,
    int mode,
    int uid,
    int gid,
    long size,
    Device device,
    Bytes target,
    Instant atime,
    Instant mtime,
    Xattrs xattrs,
    @Nullable Acl acl) {
  public boolean isDirectory() {
    return type == FileType.DIRECTORY;
  }

  public Member at(TreePath otherPath) {
    return new Member(
        otherPath, type, mode, uid, gid, size, device, target, atime, mtime, xattrs, acl);
  }

  /** Returns the member with this mode, and no ACL beyond it. */
  public Member withMode(int otherMode) {
    return with(otherMode, Acl.ofMode(otherMode));
  }

  /** Returns the member with an ACL. Where that and its mode disagree, the stricter holds. */
  public Member withAcl(Acl given) {
    int both = mode & given.mode();
    return with(
        (mode & ~Mode.PERMISSIONS) | both,
        both == given.mode() ? given : given.withMode(both, (mode >> 3) & 7));
  }

  private Member with(int otherMode, Acl otherAcl) {
    return new Member(
        path, type, otherMode, uid, gid, size, device, target, atime, mtime, xattrs, otherAcl);
  }
}
