package pgnfs.posix;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Data;
import pgnfs.model.BlobPart;
import pgnfs.model.Extent;
import pgnfs.model.Run;

/**
 * Where the bytes of one read are. Blobs never change, so they can be fetched at leisure.
 *
 * @param extents the stored parts, in order; what lies between them is zeros
 * @param buffered writes to lay over those, oldest first
 */
public record ReadPlan(
    Attributes file, long offset, int length, List<Extent> extents, List<Run> buffered) {
  private static final Bytes ZEROS = Bytes.wrap(new byte[64 << 10]);

  /** Fetches stored bytes. */
  public interface Source {
    /**
     * Hands the bytes of each of the plan's extents to the sink, in pieces. The extents come in any
     * order.
     */
    void fetch(Consumer<Run> sink);
  }

  public Data assemble(Source source) {
    return new Data(
        file, buffered.isEmpty() ? share(source) : copy(source), offset + length >= file.size());
  }

  private List<Bytes> share(Source source) {
    List<Run> runs = new ArrayList<>();
    // A reply may wait long for its client, so a few bytes must not keep a segment alive.
    var keeper = new Bytes.Keeper(2L * (length + BlobPart.SEGMENT));
    source.fetch(run -> runs.add(new Run(run.start(), keeper.keep(run.data()))));
    runs.sort(Comparator.comparingLong(Run::start));
    List<Bytes> parts = new ArrayList<>();
    long at = offset;
    for (Run run : runs) {
      addZeros(parts, run.start() - at);
      parts.add(run.data());
      at = run.end();
    }
    addZeros(parts, offset + length - at);
    return parts;
  }

  private List<Bytes> copy(Source source) {
    byte[] whole = new byte[length];
    source.fetch(run -> run.copyTo(whole, offset));
    buffered.forEach(run -> run.copyTo(whole, offset));
    return List.of(Bytes.wrap(whole));
  }

  private static void addZeros(List<Bytes> parts, long count) {
    for (long left = count; left > 0; left -= ZEROS.length()) {
      parts.add(ZEROS.slice(0, (int) Math.min(left, ZEROS.length())));
    }
  }
}
