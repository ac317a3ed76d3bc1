package pgnfs.lock;

/** A lock that is held or wanted. */
public record RangeLock(LockOwner owner, ByteRange range, boolean exclusive) {
  boolean conflictsWith(RangeLock other) {
    return (exclusive || other.exclusive)
        && range.overlaps(other.range)
        && !owner.equals(other.owner);
  }
}
