package pgnfs.volume;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;

/** Remembers when the database last had no room on its disk. */
final class Shortage {
  private static final Logger LOG = LoggerFactory.getLogger(Shortage.class);

  /** For this long after a refusal, writes are not buffered, so that their clients learn of it. */
  private static final Duration ACUTE = Duration.ofSeconds(10);

  /** For this long, maintenance frees whatever it can. It leaves somebody time to remove files. */
  private static final Duration RECENT = Duration.ofHours(1);

  private final Ticker ticker;
  private final ReadWriteLock room = new ReentrantReadWriteLock();
  private volatile boolean isReserved;
  private volatile long last;

  Shortage(Ticker ticker) {
    this.ticker = ticker;
    last = ticker.read() - RECENT.toNanos();
  }

  /** Notes a refusal by the database, and returns the error for the client. */
  FsException refusal(RuntimeException cause) {
    if (!isAcute()) {
      LOG.warn("The database's disk is full: {}", cause.getMessage());
    }
    last = ticker.read();
    return new FsException(FsError.NO_SPACE, cause);
  }

  /** Runs an upload, unless the little room that there is belongs to somebody else for now. */
  void upload(Runnable upload) {
    if (isReserved || !room.readLock().tryLock()) {
      throw new FsException(FsError.NO_SPACE);
    }
    try {
      upload.run();
    } finally {
      room.readLock().unlock();
    }
  }

  /**
   * Runs work once the uploads under way have ended, and refuses others meanwhile. For one thread.
   */
  void withoutUploads(Runnable work) {
    isReserved = true;
    room.writeLock().lock();
    try {
      work.run();
    } finally {
      room.writeLock().unlock();
      isReserved = false;
    }
  }

  boolean isAcute() {
    return ticker.read() - last < ACUTE.toNanos();
  }

  boolean isRecent() {
    return ticker.read() - last < RECENT.toNanos();
  }
}
