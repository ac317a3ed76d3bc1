package pgnfs.cache;

import java.util.Objects;
import java.util.function.Consumer;
import pgnfs.fs.Bytes;
import pgnfs.tree.Extent;
import pgnfs.tree.Run;

/**
 * A blob's bytes, held in segments. In one array, a blob of 1 MiB would take two whole regions of a
 * G1 heap, and the cache would be twice its stated size.
 */
public final class CachedBlob {
  private static final int SEGMENT = 64 << 10;
  private static final int SEGMENT_OVERHEAD = 64;

  private final Bytes[] segments;
  private final int length;

  CachedBlob(Bytes data) {
    length = data.length();
    segments = new Bytes[(length + SEGMENT - 1) / SEGMENT];
    for (int i = 0; i < segments.length; i++) {
      segments[i] = data.slice(i * SEGMENT, Math.min(SEGMENT, length - i * SEGMENT)).compact();
    }
  }

  /** Hands over the bytes that an extent maps, in order and without copying them. */
  public void read(Extent extent, Consumer<Run> sink) {
    Objects.checkFromIndexSize(extent.blobOffset(), extent.length(), length);
    int done = 0;
    while (done < extent.length()) {
      int at = extent.blobOffset() + done;
      int count = Math.min(extent.length() - done, SEGMENT - at % SEGMENT);
      sink.accept(
          new Run(extent.start() + done, segments[at / SEGMENT].slice(at % SEGMENT, count)));
      done += count;
    }
  }

  int weight() {
    return length + SEGMENT_OVERHEAD * segments.length;
  }
}
