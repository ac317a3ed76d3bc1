package pgnfs.lock;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.UnsignedLongs;

/** A range of a file, with both ends included. They are unsigned, and may lie beyond its size. */
public record ByteRange(long first, long last) {
  /** The last byte of a range that runs to the end of the file, however that grows. */
  public static final long END = -1;

  public static final ByteRange ALL = new ByteRange(0, END);

  public ByteRange {
    checkArgument(Long.compareUnsigned(first, last) <= 0, "a range ends before it starts");
  }

  /** Returns the part that this range shares with one that it overlaps. */
  ByteRange within(ByteRange other) {
    return new ByteRange(
        UnsignedLongs.max(first, other.first), UnsignedLongs.min(last, other.last));
  }

  /**
   * Returns the length, or what the protocol sends for a range that runs to the end of the file.
   */
  public long lengthOr(long toEnd) {
    return last == END ? toEnd : last - first + 1;
  }

  public boolean overlaps(ByteRange other) {
    return Long.compareUnsigned(first, other.last) <= 0
        && Long.compareUnsigned(other.first, last) <= 0;
  }
}
