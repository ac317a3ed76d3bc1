package pgnfs.maintenance;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;

/**
 * Keeps large writes slower than the freeing of space, while there is much to free. PostgreSQL logs
 * a whole page in order to empty it, so freeing costs about as much as writing. One task could not
 * keep up with many clients that write and delete, and the database would grow without end.
 */
public final class WriteThrottle {
  /** Smaller writes cost more to commit than to free. */
  static final int LARGE_WRITE = 32 << 10;

  /** Writes go on at this rate in any case, as a VACUUM between two steps may take long. */
  static final long TRICKLE_BYTES_PER_SECOND = 8 << 20;

  /** The throttle lets go this long after the last step, so that stuck maintenance slows nobody. */
  static final Duration PATIENCE = Duration.ofMinutes(1);

  /** The most that writers can save up, or a quiet hour would pay for a long burst. */
  static final long MAX_CREDIT = 256 << 20;

  private final Ticker ticker;

  /** Held by the one writer who waits for credit, so that the others keep their order. */
  private final Lock queue = new ReentrantLock(true);

  // Written under this.
  private volatile long until;
  private long nextTrickle;
  private long credit;

  public WriteThrottle(Ticker ticker) {
    this.ticker = ticker;
    until = ticker.read();
    nextTrickle = until;
  }

  /** Returns once a write of this size may be accepted. */
  public void admit(int bytes) {
    if (bytes < LARGE_WRITE || !isOn(ticker.read())) {
      return;
    }
    Wait outer = WatchedThread.beginWait(Wait.Kind.MAINTENANCE);
    queue.lock();
    try {
      pay(bytes);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      queue.unlock();
      WatchedThread.endWait(outer);
    }
  }

  /** Gives writers three quarters of what a step freed, so that the backlog shrinks. */
  synchronized void freed(long bytes) {
    long now = ticker.read();
    credit = Math.min((isOn(now) ? credit : 0) + bytes / 4 * 3, MAX_CREDIT);
    until = now + PATIENCE.toNanos();
    notifyAll();
  }

  synchronized void release() {
    until = ticker.read();
    notifyAll();
  }

  private synchronized void pay(int bytes) throws InterruptedException {
    for (long now = ticker.read(); credit <= 0 && isOn(now); now = ticker.read()) {
      if (now - nextTrickle >= 0) {
        nextTrickle = now + Duration.ofSeconds(bytes).toNanos() / TRICKLE_BYTES_PER_SECOND;
        return;
      }
      TimeUnit.NANOSECONDS.timedWait(this, nextTrickle - now);
    }
    credit -= bytes;
  }

  private boolean isOn(long now) {
    return until - now > 0;
  }
}
