package pgnfs.model;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;

/**
 * Writes to one chunk that are not yet part of the stored file. What it holds never changes: a
 * further write makes a new object. So an upload of its bytes stays right for as long as this
 * object is in use, and needs no check against later writes.
 */
public final class DirtyChunk {
  /** Beyond this many writes they are merged, since every read and write walks the list. */
  private static final int MAX_WRITES = 512;

  /** The bytes of heap that a write takes besides its data. */
  private static final int WRITE_OVERHEAD = 96;

  /**
   * The blobs that hold this chunk's runs, one each.
   *
   * @param epoch a crash of the database can lose an upload, so it counts only within one epoch
   */
  private record Upload(long epoch, List<Blob> blobs) {}

  private final long bytes;
  private final long weight;
  private final boolean justFilled;
  private volatile List<Run> writes;
  private volatile @Nullable Upload upload;

  private DirtyChunk(List<Run> writes, boolean wasFull) {
    this.writes = writes;
    long total = 0;
    for (Run write : writes) {
      total += write.data().length();
    }
    bytes = total;
    justFilled = total >= Chunk.SIZE && !wasFull;
    weight = total + (long) WRITE_OVERHEAD * writes.size();
  }

  /** Cuts one write at the chunks' borders, and returns the parts by chunk index. */
  public static Map<Long, DirtyChunk> cut(long offset, Bytes data) {
    if (offset < 0 || offset > FileSystem.MAX_SIZE - data.length()) {
      return Map.of(); // The rules will refuse this write.
    }
    Map<Long, DirtyChunk> parts = new HashMap<>(4);
    int done = 0;
    while (done < data.length()) {
      long start = offset + done;
      int count = (int) Math.min(data.length() - done, Chunk.SIZE - start % Chunk.SIZE);
      // A part is copied, or it would keep the other alive once that is flushed.
      var run = new Run(start, count == data.length() ? data : data.slice(done, count).compact());
      parts.put(Chunk.indexOf(start), new DirtyChunk(List.of(run), false));
      done += count;
    }
    return parts;
  }

  /** Returns the bytes written, in which a byte that was written twice may count twice. */
  public long bytes() {
    return bytes;
  }

  /**
   * Tells whether the last write made the chunk full, so that it is worth uploading early. One that
   * is being patched is not: each patch would store all of it again.
   */
  public boolean isJustFilled() {
    return justFilled;
  }

  /** Stores the runs as blobs by the given function, unless that was done in this epoch. */
  public synchronized void uploadOnce(long epoch, Function<List<Run>, List<Blob>> uploader) {
    if (uploaded(epoch) == null) {
      upload = new Upload(epoch, uploader.apply(runs()));
    }
  }

  public @Nullable List<Blob> uploaded(long epoch) {
    Upload done = upload;
    return done != null && done.epoch() == epoch ? done.blobs() : null;
  }

  long weight() {
    return weight;
  }

  /** Tells whether the writes are too scattered for merging to shorten their list. */
  boolean isCrowded() {
    return writes.size() > MAX_WRITES;
  }

  /** Returns the writes, oldest first. They may overlap. */
  public List<Run> writes() {
    return writes;
  }

  public DirtyChunk then(DirtyChunk newer) {
    List<Run> all = new ArrayList<>(writes);
    all.addAll(newer.writes);
    boolean wasteful = all.size() > MAX_WRITES || bytes + newer.bytes > Chunk.SIZE;
    return new DirtyChunk(wasteful ? merge(all) : all, bytes >= Chunk.SIZE && !newer.justFilled);
  }

  /** Returns the same bytes as the fewest runs, in file order. */
  public List<Run> runs() {
    List<Run> merged = merge(writes);
    writes = merged; // Lets go of the parts, so that the bytes are not held twice.
    return merged;
  }

  private static List<Run> merge(List<Run> writes) {
    List<Run> sorted = new ArrayList<>(writes);
    sorted.sort(Comparator.comparingLong(Run::start));
    List<Run> runs = new ArrayList<>();
    int next = 0;
    while (next < sorted.size()) {
      int first = next++;
      long end = sorted.get(first).end();
      while (next < sorted.size() && sorted.get(next).start() <= end) {
        end = Math.max(end, sorted.get(next++).end());
      }
      Run run = sorted.get(first);
      runs.add(next - first == 1 ? run : flatten(writes, run.start(), end));
    }
    return runs;
  }

  private static Run flatten(List<Run> writes, long start, long end) {
    byte[] data = new byte[(int) (end - start)];
    writes.forEach(write -> write.copyTo(data, start));
    return new Run(start, Bytes.wrap(data));
  }
}
