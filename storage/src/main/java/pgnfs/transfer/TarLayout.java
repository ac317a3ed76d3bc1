package pgnfs.transfer;

import java.io.IOException;
import java.io.OutputStream;

/**
 * Lays a file's data out in a tar member. Regions are widened to whole blocks, because tar programs
 * disagree about any others. They are visited again for each use, so none is kept in memory.
 */
final class TarLayout {
  private final Contents contents;
  private final long size;
  private long regions;
  private long regionTextBytes;
  private long dataBytes;

  /** Where the pieces that were placed so far end in the file, and the holes before that. */
  private long placedEnd;

  private long skipped;

  TarLayout(Contents contents, long size) throws IOException {
    this.contents = contents;
    this.size = size;
    widened(
        (start, end) -> {
          regions++;
          regionTextBytes += lines(start, end).length();
          dataBytes += end - start;
        });
  }

  boolean isSparse() {
    return dataBytes < size;
  }

  long storedBytes() {
    long text = (regions + "\n").length() + regionTextBytes;
    return isSparse() ? text + TarInput.paddingAfter(text) + dataBytes : size;
  }

  void writeMap(OutputStream out) throws IOException {
    if (isSparse()) {
      Pax.bytes(regions + "\n").writeTo(out);
      widened((start, end) -> Pax.bytes(lines(start, end)).writeTo(out));
    }
  }

  /** Returns where the file's next piece goes within the member's data. */
  long place(long start, long end) {
    skipped += Math.max(0, down(start) - placedEnd);
    placedEnd = up(end);
    return start - skipped;
  }

  /** The last region is empty if the file ends in a hole, since GNU tar takes the size from it. */
  private void widened(Contents.RegionVisitor visitor) throws IOException {
    long[] open = {0, 0};
    contents.regions(
        (start, end) -> {
          if (down(start) > open[1]) {
            visitIfAny(visitor, open);
            open[0] = down(start);
          }
          open[1] = up(end);
        });
    visitIfAny(visitor, open);
    if (open[1] < size) {
      visitor.visit(size, size);
    }
  }

  private static void visitIfAny(Contents.RegionVisitor visitor, long[] region) throws IOException {
    if (region[0] < region[1]) {
      visitor.visit(region[0], region[1]);
    }
  }

  private static String lines(long start, long end) {
    return start + "\n" + (end - start) + "\n";
  }

  private static long down(long offset) {
    return offset & -TarInput.BLOCK;
  }

  private long up(long offset) {
    return offset + Math.min(TarInput.paddingAfter(offset), size - offset);
  }
}
