package pgnfs.write;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;

/** Remembers when the database last had no room on its disk. */
public final class DiskFull {
  private static final Logger LOG = LoggerFactory.getLogger(DiskFull.class);

  /** For this long after a refusal, writes are not buffered, so that their clients learn of it. */
  private static final Duration ACUTE = Duration.ofSeconds(10);

  /** For this long, maintenance frees whatever it can. It leaves somebody time to remove files. */
  private static final Duration RECENT = Duration.ofHours(1);

  private final Ticker ticker;
  private volatile Runnable rescue = () -> {};
  private volatile long rescues;
  private volatile long last;

  public DiskFull(Ticker ticker) {
    this.ticker = ticker;
    last = ticker.read() - RECENT.toNanos();
  }

  /** Sets what frees room on a full disk. It runs on the thread of a change that was refused. */
  public void setRescue(Runnable makesRoom) {
    rescue = makesRoom;
  }

  /**
   * Makes a change, and if the disk is full, once more when the room of deleted files has been
   * freed. Left to the background, each bit of that room would go to another attempt that fails
   * halfway.
   */
  public <T> T withRoom(Supplier<T> change) {
    long rescuesBefore = rescues;
    try {
      return change.get();
    } catch (FsException e) {
      rethrowUnlessDiskFull(e);
    }
    rescueUnlessDone(rescuesBefore);
    return change.get();
  }

  /**
   * Makes a change that frees room. Its failure releases the reserve, which it then uses before a
   * rescue can set that aside again.
   */
  public <T> T withReserve(Supplier<T> change) {
    try {
      return change.get();
    } catch (FsException e) {
      rethrowUnlessDiskFull(e);
    }
    return withRoom(change);
  }

  private static void rethrowUnlessDiskFull(FsException failure) {
    if (!(failure.getCause() instanceof DatabaseException cause
        && cause.kind() == DatabaseException.Kind.DISK_FULL)) {
      throw failure;
    }
  }

  /** Notes a refusal by the database, and returns the error for the client. */
  FsException refusal(RuntimeException cause) {
    if (!isAcute()) {
      LOG.warn("The database's disk is full: {}", cause.getMessage());
    }
    last = ticker.read();
    return new FsException(FsError.NO_SPACE, cause);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the monitor's holder writes.
  private synchronized void rescueUnlessDone(long rescuesBefore) {
    if (rescues == rescuesBefore) {
      rescue.run();
      rescues++;
    }
  }

  boolean isAcute() {
    return ticker.read() - last < ACUTE.toNanos();
  }

  public boolean isRecent() {
    return ticker.read() - last < RECENT.toNanos();
  }
}
