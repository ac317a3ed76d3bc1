package pgnfs.fs;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Attributes to set. A null component is left as it is.
 *
 * @param guard if present, the update applies only while the file's ctime equals it
 */
public record AttributeUpdate(
    @Nullable Integer mode,
    @Nullable Integer uid,
    @Nullable Integer gid,
    @Nullable Long size,
    @Nullable NewTime atime,
    @Nullable NewTime mtime,
    @Nullable Instant guard) {
  public static final AttributeUpdate NONE =
      new AttributeUpdate(null, null, null, null, null, null, null);

  public AttributeUpdate withMode(int value) {
    return new AttributeUpdate(value, uid, gid, size, atime, mtime, guard);
  }

  public AttributeUpdate withUid(int value) {
    return new AttributeUpdate(mode, value, gid, size, atime, mtime, guard);
  }

  public AttributeUpdate withGid(int value) {
    return new AttributeUpdate(mode, uid, value, size, atime, mtime, guard);
  }

  public AttributeUpdate withSize(long value) {
    return new AttributeUpdate(mode, uid, gid, value, atime, mtime, guard);
  }

  public AttributeUpdate withoutSize() {
    return new AttributeUpdate(mode, uid, gid, null, atime, mtime, guard);
  }

  public AttributeUpdate withAtime(NewTime value) {
    return new AttributeUpdate(mode, uid, gid, size, value, mtime, guard);
  }

  public AttributeUpdate withMtime(NewTime value) {
    return new AttributeUpdate(mode, uid, gid, size, atime, value, guard);
  }

  public AttributeUpdate withGuard(Instant ctime) {
    return new AttributeUpdate(mode, uid, gid, size, atime, mtime, ctime);
  }

  /** Tells whether the update sets nothing. */
  public boolean isEmpty() {
    return mode == null
        && uid == null
        && gid == null
        && size == null
        && atime == null
        && mtime == null;
  }
}
