package pgnfs.model;

/** Says that the file's bytes from {@code start} are those of a blob from {@code blobOffset}. */
public record Extent(long start, int length, long blob, int blobOffset) {
  public long end() {
    return start + length;
  }

  /** Returns the part that lies within a range which it overlaps. */
  public Extent clip(long from, long to) {
    long first = Math.max(start, from);
    int count = (int) (Math.min(end(), to) - first);
    return count == length
        ? this
        : new Extent(first, count, blob, blobOffset + (int) (first - start));
  }
}
