package pgnfs.tree;

import java.time.Instant;
import pgnfs.fs.Bytes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;

/**
 * A file of a tree that is being copied: all that can be carried over, but for its contents.
 *
 * @param size that of a regular file, and otherwise zero
 * @param target for a symbolic link, where it leads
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
    Xattrs xattrs) {
  public boolean isDirectory() {
    return type == FileType.DIRECTORY;
  }

  public Member at(TreePath otherPath) {
    return new Member(otherPath, type, mode, uid, gid, size, device, target, atime, mtime, xattrs);
  }

  public Member withMode(int otherMode) {
    return new Member(path, type, otherMode, uid, gid, size, device, target, atime, mtime, xattrs);
  }
}
