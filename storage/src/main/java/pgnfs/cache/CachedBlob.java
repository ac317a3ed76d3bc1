package pgnfs.cache;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.model.BlobPart;
import pgnfs.model.Extent;
import pgnfs.model.Run;

/**
 * Some or all of a blob's segments. Never changed once built. In one array, a blob of 1 MiB would
 * take two whole regions of a G1 heap, and the cache would be twice its stated size.
 */
public final class CachedBlob {
  private static final int SEGMENT = BlobPart.SEGMENT;
  private static final int SEGMENT_OVERHEAD = 64;

  private final @Nullable Bytes[] segments;
  private final int length;

  CachedBlob(@Nullable CachedBlob known, BlobPart part) {
    length = part.blobLength();
    segments =
        known != null && known.length == length
            ? known.segments.clone()
            : new Bytes[BlobPart.segmentsIn(length)];
    int index = part.offset() / SEGMENT;
    for (Bytes segment : part.segments()) {
      segments[index++] = segment.compact();
    }
  }

  public boolean covers(Extent extent) {
    int end = extent.blobOffset() + extent.length();
    if (end > length) {
      return false;
    }
    for (int i = extent.blobOffset() / SEGMENT; i < BlobPart.segmentsIn(end); i++) {
      if (segments[i] == null) {
        return false;
      }
    }
    return true;
  }

  /** Hands over the bytes of an extent that it covers, in order and without copying them. */
  public void read(Extent extent, Consumer<Run> sink) {
    int done = 0;
    while (done < extent.length()) {
      int at = extent.blobOffset() + done;
      int count = Math.min(extent.length() - done, SEGMENT - at % SEGMENT);
      sink.accept(
          new Run(
              extent.start() + done,
              requireNonNull(segments[at / SEGMENT]).slice(at % SEGMENT, count)));
      done += count;
    }
  }

  int weight() {
    int weight = 0;
    for (Bytes segment : segments) {
      weight += segment == null ? 0 : segment.length() + SEGMENT_OVERHEAD;
    }
    return weight;
  }
}
