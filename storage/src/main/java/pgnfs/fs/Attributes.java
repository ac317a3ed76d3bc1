package pgnfs.fs;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What stat(2) tells of a file.
 *
 * @param mode the twelve permission bits, without the type
 * @param used the bytes that hold data, which excludes holes
 * @param change grows with every change to the file
 * @param acl null if the mode says all. Otherwise the mode's nine low bits are {@link Acl#mode}
 */
public record Attributes(
    InodeId id,
    FileType type,
    int mode,
    int links,
    int uid,
    int gid,
    long size,
    long used,
    Device device,
    Instant atime,
    Instant mtime,
    Instant ctime,
    Instant birthTime,
    long change,
    @Nullable Acl acl) {
  public Attributes withAtime(Instant time) {
    return new Attributes(
        id, type, mode, links, uid, gid, size, used, device, time, mtime, ctime, birthTime, change,
        acl);
  }

  /** Returns the file's ACL, or else the one that grants what its mode does. */
  public Acl effectiveAcl() {
    return acl != null ? acl : Acl.ofMode(mode);
  }
}
