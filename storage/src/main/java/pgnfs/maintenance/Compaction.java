package pgnfs.maintenance;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.primitives.Longs;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeId;
import pgnfs.model.Chunk;
import pgnfs.model.Compression;
import pgnfs.model.Extent;
import pgnfs.model.Ids;
import pgnfs.store.BlobTable;
import pgnfs.store.Sequences;
import pgnfs.store.StoredBlob;

/**
 * A pass that rewrites chunks whose extents are many, or keep blobs that are mostly dead. Each
 * becomes one blob for each run of bytes between holes.
 */
final class Compaction implements Pass {
  private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);

  /** Blobs in one query. It bounds the mebibytes that are held at once. */
  private static final int BATCH = 16;

  private final ChunkTables chunks;
  private final BlobTable blobs;
  private final Ids ids;
  private final Compression compression;
  private final long settled;
  private final Deque<Chunk.Key> untidy = new ArrayDeque<>();
  private Chunk.@Nullable Key surveyed;
  private Chunk.Key done;
  private long merged;
  private long visited;

  /** Starts from the given {@link #progress}, which is {@link #start} for a new pass. */
  Compaction(Passes passes, long[] progress) {
    VolumeId volume = passes.volume().id();
    chunks = new ChunkTables(passes.database(), volume.value(), passes.clock());
    blobs = new BlobTable(passes.database(), volume);
    ids = new Sequences(passes.database(), volume);
    compression = passes.volume().compression();
    done = new Chunk.Key(progress[0], progress[1]);
    settled = progress[2];
    surveyed = settled == 0 ? null : done;
  }

  /** A new pass leaves alone the chunks that changed after a position: they may change again. */
  static long[] start(long settled) {
    return new long[] {0, 0, settled};
  }

  @Override
  public boolean step() {
    Chunk.Key next = untidy.poll();
    if (next != null) {
      merge(next);
      done = next;
    } else if (surveyed != null) {
      done = surveyed;
      ChunkTables.Survey survey = chunks.survey(surveyed, settled);
      untidy.addAll(survey.untidy());
      surveyed = survey.last();
      visited += surveyed == null ? 0 : ChunkTables.SURVEYED_EXTENTS;
    }
    return surveyed != null || !untidy.isEmpty();
  }

  @Override
  public Outcome outcome() {
    return new Outcome(merged, 0, visited, null);
  }

  @Override
  public long[] progress() {
    return new long[] {done.inode(), done.index(), settled};
  }

  private void merge(Chunk.Key chunk) {
    try {
      ChunkTables.Found found = chunks.read(chunk);
      List<Extent> extents = rewrite(Chunk.startOf(chunk.index()), found);
      if (!extents.isEmpty() && chunks.replace(chunk.inode(), found, extents)) {
        if (found.mayHaveMore()) {
          untidy.addFirst(chunk);
        } else {
          merged++;
        }
      }
    } catch (FsException e) {
      LOG.warn(
          "A chunk of inode {} is damaged, and is left as it is: run pgnfs check --data.",
          chunk.inode());
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.LOCKED
          && e.kind() != DatabaseException.Kind.OUT_OF_STEP) {
        throw e;
      }
      LOG.debug("A chunk is left for the next pass.", e);
    }
  }

  /**
   * Uploads the same bytes afresh. Returns no extents if the chunk has changed meanwhile, or starts
   * with so many holes that merging would never get to its end.
   */
  private List<Extent> rewrite(long origin, ChunkTables.Found old) {
    List<Extent> extents = old.extents();
    RangeSet<Long> runs =
        TreeRangeSet.create(
            Lists.transform(extents, each -> Range.closedOpen(each.start(), each.end())));
    if (old.mayHaveMore() && runs.asRanges().size() > extents.size() / 2) {
      return List.of();
    }
    byte[] bytes = new byte[Chunk.SIZE];
    Map<Long, List<Extent>> byBlob = extents.stream().collect(Collectors.groupingBy(Extent::blob));
    boolean hadZstd = false;
    for (List<Long> batch : Lists.partition(List.copyOf(byBlob.keySet()), BATCH)) {
      Map<Long, StoredBlob> found = blobs.stored(Longs.toArray(batch));
      if (found.size() < batch.size()) {
        return List.of();
      }
      for (var blob : found.entrySet()) {
        hadZstd |= blob.getValue().wantsZstd();
        copy(blob.getValue().decode(), requireNonNull(byBlob.get(blob.getKey())), bytes, origin);
      }
    }
    // What was written before zstd was chosen, or by SQL, stays readable from SQL.
    Compression codec = hadZstd ? compression : Compression.AUTO;
    List<Extent> result = new ArrayList<>();
    for (Range<Long> run : runs.asRanges()) {
      int length = (int) (run.upperEndpoint() - run.lowerEndpoint());
      Bytes data = Bytes.wrap(bytes).slice((int) (run.lowerEndpoint() - origin), length);
      // The disk is waited for here, and not while the volume's log is held.
      long blob = blobs.upload(ids.next(Ids.Kind.BLOB), StoredBlob.encode(data, codec), true);
      result.add(new Extent(run.lowerEndpoint(), length, blob, 0));
    }
    return result;
  }

  private static void copy(Bytes blob, List<Extent> extents, byte[] chunk, long origin) {
    try {
      extents.forEach(
          each ->
              blob.slice(each.blobOffset(), each.length())
                  .copyTo(chunk, (int) (each.start() - origin)));
    } catch (IndexOutOfBoundsException e) {
      throw new FsException(FsError.IO, e);
    }
  }
}
