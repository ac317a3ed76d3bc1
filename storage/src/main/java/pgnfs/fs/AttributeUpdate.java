package pgnfs.fs;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Attributes to set. A null component is left as it is.
 *
 * @param guard if present, the update applies only while the file's ctime equals it
 * @param acl is set after the mode, and so decides its nine low bits
 * @param umask for a new file, what to take from the mode as far as no inherited entry decides. A
 *     mode without one is set as it is
 * @param birthTime is set under the rules of a {@link NewTime.At}
 */
public record AttributeUpdate(
    @Nullable Integer mode,
    @Nullable Integer uid,
    @Nullable Integer gid,
    @Nullable Long size,
    @Nullable NewTime atime,
    @Nullable NewTime mtime,
    @Nullable Instant guard,
    @Nullable Acl acl,
    @Nullable Integer umask,
    @Nullable Instant birthTime) {
  public static final AttributeUpdate NONE =
      new AttributeUpdate(null, null, null, null, null, null, null);

  /** Makes an update of the attributes that POSIX has. */
  public AttributeUpdate(
      @Nullable Integer mode,
      @Nullable Integer uid,
      @Nullable Integer gid,
      @Nullable Long size,
      @Nullable NewTime atime,
      @Nullable NewTime mtime,
      @Nullable Instant guard) {
    this(mode, uid, gid, size, atime, mtime, guard, null, null, null);
  }

  public AttributeUpdate withMode(int value) {
    return new AttributeUpdate(value, uid, gid, size, atime, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withUid(int value) {
    return new AttributeUpdate(mode, value, gid, size, atime, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withGid(int value) {
    return new AttributeUpdate(mode, uid, value, size, atime, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withSize(long value) {
    return new AttributeUpdate(mode, uid, gid, value, atime, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withoutSize() {
    return new AttributeUpdate(mode, uid, gid, null, atime, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withAtime(NewTime value) {
    return new AttributeUpdate(mode, uid, gid, size, value, mtime, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withMtime(NewTime value) {
    return new AttributeUpdate(mode, uid, gid, size, atime, value, guard, acl, umask, birthTime);
  }

  public AttributeUpdate withGuard(Instant ctime) {
    return new AttributeUpdate(mode, uid, gid, size, atime, mtime, ctime, acl, umask, birthTime);
  }

  public AttributeUpdate withAcl(Acl value) {
    return new AttributeUpdate(mode, uid, gid, size, atime, mtime, guard, value, umask, birthTime);
  }

  public AttributeUpdate withBirthTime(Instant value) {
    return new AttributeUpdate(mode, uid, gid, size, atime, mtime, guard, acl, umask, value);
  }

  /** Tells whether the update sets nothing. */
  public boolean isEmpty() {
    return mode == null
        && uid == null
        && gid == null
        && size == null
        && atime == null
        && mtime == null
        && birthTime == null
        && acl == null;
  }
}
