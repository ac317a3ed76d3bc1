package pgnfs.model;

import java.util.List;
import java.util.stream.IntStream;
import pgnfs.base.Bytes;

/**
 * Whole segments of a blob, of which only its last may be short. A segment is the least that is
 * fetched, verified and cached.
 *
 * @param blobLength that of the whole blob
 */
public record BlobPart(long blob, int blobLength, int offset, Bytes data) {
  /** Fetching this much costs about twice a bare round trip, and a whole blob thirty times. */
  public static final int SEGMENT = 64 << 10;

  /** A range of a blob. Its length may reach beyond the blob's end. */
  public record Wanted(long blob, int offset, int length) {
    public static Wanted covering(Extent extent) {
      int first = extent.blobOffset() / SEGMENT;
      return new Wanted(
          extent.blob(),
          first * SEGMENT,
          (segmentsIn(extent.blobOffset() + extent.length()) - first) * SEGMENT);
    }

    /** Returns the least range that has both, which are of one blob. */
    public Wanted span(Wanted other) {
      int from = Math.min(offset, other.offset);
      return new Wanted(blob, from, Math.max(offset + length, other.offset + other.length) - from);
    }
  }

  public static BlobPart whole(Blob blob) {
    return new BlobPart(blob.id(), blob.data().length(), 0, blob.data());
  }

  public static int segmentsIn(int bytes) {
    return (bytes + SEGMENT - 1) / SEGMENT;
  }

  /** Returns the segments in order, sharing their bytes. */
  public List<Bytes> segments() {
    return IntStream.range(0, segmentsIn(data.length()))
        .mapToObj(i -> data.slice(i * SEGMENT, Math.min(SEGMENT, data.length() - i * SEGMENT)))
        .toList();
  }
}
