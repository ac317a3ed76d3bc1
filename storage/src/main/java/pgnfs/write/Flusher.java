package pgnfs.write;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.model.Blob;
import pgnfs.model.Chunk;
import pgnfs.model.Compression;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Ids;
import pgnfs.model.Run;
import pgnfs.posix.Draft;
import pgnfs.read.Epoch;
import pgnfs.read.VolumeState;
import pgnfs.store.BlobTable;
import pgnfs.store.StoredBlob;
import pgnfs.store.VolumePolicy;

/**
 * Moves a volume's buffered writes into the database. Large ones are uploaded beside the writer, on
 * other connections, so that its commits carry only their extents. An upload is an economy and no
 * more: whatever is not uploaded when a file is flushed goes with the commit.
 */
public final class Flusher {
  private static final Logger LOG = LoggerFactory.getLogger(Flusher.class);

  /** A smaller chunk costs less in the commit than in a round trip of its own. */
  private static final int UPLOAD_BYTES = 128 << 10;

  /** From this size on, compressing a chunk would hold up the writer for longer than that. */
  private static final int ZSTD_UPLOAD_BYTES = 16 << 10;

  /** How many uploaded chunks of a file are worth a commit that frees their memory. */
  private static final int CHUNKS_PER_COMMIT = 8;

  /** How long a write may stay buffered if its client sends no commit. */
  private static final Duration MAX_AGE = Duration.ofSeconds(5);

  /**
   * An upload that is older than this and than all that is buffered was overtaken by later writes.
   */
  private static final Duration UPLOAD_PATIENCE = Duration.ofSeconds(20);

  /** Stands for all of a file's chunks in {@link #queued}. */
  private static final long WHOLE_FILE = -1;

  private final WriteBuffer buffer;
  private final VolumeState state;
  private final VolumeWriter writer;
  private final BlobTable table;
  private final DiskFull diskFull;
  private final Executor background;
  private final Ticker ticker;

  /** What has a background task waiting, so that there is never more than one for each. */
  private final Set<Chunk.Key> queued = ConcurrentHashMap.newKeySet();

  private volatile long lastUpload;
  private long lastAbandoning;

  public Flusher(
      WriteBuffer buffer,
      VolumeState state,
      VolumeWriter writer,
      BlobTable table,
      DiskFull diskFull,
      Executor background,
      Ticker ticker) {
    this.buffer = buffer;
    this.state = state;
    this.writer = writer;
    this.table = table;
    this.diskFull = diskFull;
    this.background = background;
    this.ticker = ticker;
    lastAbandoning = ticker.read();
    lastUpload = lastAbandoning - 3 * UPLOAD_PATIENCE.toNanos();
  }

  /** Starts to upload those of the chunks just written that are full. */
  void written(long inode, Set<Long> indexes) {
    for (long index : indexes) {
      if (fullChunk(inode, index) != null) {
        inBackground(new Chunk.Key(inode, index), () -> uploadAndFree(inode, index));
      }
    }
  }

  /** Uploads what is buffered for a file, ahead of a change that will flush it. */
  void upload(long inode) {
    DirtyFile dirty = buffer.dirty(inode);
    if (dirty != null) {
      // The background works from the start of the file, so this thread takes the other end.
      dirty.chunks().descendingMap().values().forEach(this::upload);
    }
  }

  void upload(DirtyChunk chunk) {
    if (chunk.bytes() < leastUpload(state.policy())) {
      return;
    }
    Epoch epoch = state.epoch();
    try {
      chunk.uploadOnce(epoch.verifier(), runs -> store(epoch, runs));
    } catch (DatabaseException e) {
      if (e.kind() == DatabaseException.Kind.DISK_FULL) {
        throw diskFull.refusal(e);
      }
      LOG.debug("An upload failed, so its bytes go with the commit.", e);
    }
  }

  /** Flushes the writes that have waited long, and gives up old uploads. For one thread. */
  public void tidy() {
    long now = ticker.read();
    if (!diskFull.isAcute()) {
      for (long inode : buffer.olderThan(MAX_AGE)) {
        inBackground(new Chunk.Key(inode, WHOLE_FILE), () -> flush(inode));
      }
    }
    boolean isRecent = now - lastUpload < 3 * UPLOAD_PATIENCE.toNanos();
    if (isRecent
        && now - lastAbandoning > MAX_AGE.toNanos()
        && buffer.olderThan(UPLOAD_PATIENCE.dividedBy(2)).isEmpty()) {
      lastAbandoning = now;
      table.abandonUploads(UPLOAD_PATIENCE);
    }
  }

  /** Stores all buffered writes that can be stored, and waits for the database's disk. */
  public void flushAll() {
    List<Long> files = buffer.files();
    if (!files.isEmpty() || !state.isFlushed()) {
      files.forEach(inode -> orKeepBuffered(() -> flush(inode)));
      writer.runUnlessLocked(Draft::requireDurable);
    }
  }

  private void flush(long inode) {
    upload(inode);
    commit(draft -> draft.flush(inode));
  }

  private void uploadAndFree(long inode, long index) {
    DirtyChunk chunk = fullChunk(inode, index);
    if (chunk == null) {
      return;
    }
    upload(chunk);
    DirtyFile dirty = buffer.dirty(inode);
    long epoch = state.epoch().verifier();
    if (dirty != null
        && dirty.chunks().values().stream().filter(each -> each.uploaded(epoch) != null).count()
            >= CHUNKS_PER_COMMIT) {
      commit(draft -> draft.flushUploaded(inode));
    }
  }

  private void commit(Consumer<Draft> flush) {
    try {
      writer.runUnlessLocked(flush);
    } catch (FsException e) {
      if (e.error() == FsError.BUSY) {
        buffer.noteBlockedFlush();
      }
      throw e;
    }
  }

  private @Nullable DirtyChunk fullChunk(long inode, long index) {
    DirtyFile dirty = buffer.dirty(inode);
    DirtyChunk chunk = dirty == null ? null : dirty.chunks().get(index);
    return chunk != null && chunk.isJustFilled() ? chunk : null;
  }

  /** Only an upload can find an equal blob, as a commit's extents are fixed before it is sent. */
  private static int leastUpload(VolumePolicy policy) {
    if (policy.dedup()) {
      return 0;
    }
    return policy.compression() == Compression.ZSTD ? ZSTD_UPLOAD_BYTES : UPLOAD_BYTES;
  }

  private List<Blob> store(Epoch epoch, List<Run> runs) {
    lastUpload = ticker.read();
    List<Blob> blobs = new ArrayList<>();
    for (Run run : runs) {
      StoredBlob stored = StoredBlob.encode(run.data(), state.policy().compression());
      var blob = new Blob(table.upload(epoch.ids().next(Ids.Kind.BLOB), stored, false), run.data());
      epoch.caches().putBlob(blob);
      blobs.add(blob);
    }
    return blobs;
  }

  private void inBackground(Chunk.Key key, Runnable task) {
    if (!queued.add(key)) {
      return;
    }
    background.execute(
        () -> {
          queued.remove(key);
          orKeepBuffered(task);
        });
  }

  private static void orKeepBuffered(Runnable flush) {
    try {
      flush.run();
    } catch (FsException | Unavailable e) {
      LOG.debug("The writes stay buffered, and their commit will meet the fault.", e);
    }
  }
}
