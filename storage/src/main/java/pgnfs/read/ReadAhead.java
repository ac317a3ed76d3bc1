package pgnfs.read;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Unavailable;
import pgnfs.model.Chunk;
import pgnfs.posix.ReadPlan;

/** Notices files that are read in order from the database, and has their next chunks loaded. */
final class ReadAhead {
  private static final Logger LOG = LoggerFactory.getLogger(ReadAhead.class);

  private static final int MAX_CHUNKS = 8;
  private static final int MAX_STREAMS = 256;

  /** One file's chunks may take this small a part of the cache, or they would evict each other. */
  private static final int CACHE_SHARE = 16;

  /** A client has several reads in flight, so they arrive a little out of order. */
  private static final long SLACK = 2L * Chunk.SIZE;

  /** Smaller reads come from a client that has seen no order in them either. */
  private static final int LEAST_READ = 32 << 10;

  /** Where a file's last read ended, and the first chunk that has not been asked for. */
  private record Stream(long end, long nextChunk) {}

  private final Executor executor;
  private final int chunks;
  private final BiConsumer<InodeId, Long> load;
  private final Cache<InodeId, Stream> streams =
      Caffeine.newBuilder().maximumSize(MAX_STREAMS).executor(Runnable::run).build();

  /**
   * Prepares to read ahead.
   *
   * @param executor may drop what it has no room for
   * @param load loads the chunk of a file at an offset
   */
  ReadAhead(Executor executor, long cacheBytes, BiConsumer<InodeId, Long> load) {
    this.executor = executor;
    this.load = load;
    chunks = (int) Math.min(MAX_CHUNKS, cacheBytes / CACHE_SHARE / Chunk.SIZE);
  }

  /** Notes a read, without waiting. Two threads that race may ask for a chunk twice. */
  void saw(ReadPlan read, boolean wasCached) {
    InodeId file = read.file().id();
    Stream last = read.length() < LEAST_READ ? null : streams.getIfPresent(file);
    long end = read.offset() + read.length();
    if (read.length() < LEAST_READ || (last == null && wasCached)) {
      return;
    }
    if (end >= read.file().size()) {
      streams.invalidate(file);
      return;
    }
    boolean goesOn = last != null && Math.abs(read.offset() - last.end()) <= SLACK;
    long next = Math.max(end / Chunk.SIZE, last != null && goesOn ? last.nextChunk() : 0);
    for (;
        goesOn && next < end / Chunk.SIZE + chunks && Chunk.startOf(next) < read.file().size();
        next++) {
      long offset = Chunk.startOf(next);
      executor.execute(() -> loadQuietly(file, offset));
    }
    streams.put(file, new Stream(end, next));
  }

  private void loadQuietly(InodeId file, long offset) {
    try {
      load.accept(file, offset);
    } catch (FsException | DatabaseException | Unavailable e) {
      LOG.debug("Reading ahead failed. The read itself will meet the fault.", e);
    }
  }
}
