package pgnfs.maintenance;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps uploads slower than the freeing of space, while there is much to free. PostgreSQL logs a
 * whole page in order to empty it, so freeing costs about as much as writing. One task could not
 * keep up with many clients that write and delete, and the database would grow without end.
 */
public final class Brake {
  /** A step that frees less has found no backlog. It is half of the most that one frees. */
  static final long BACKLOG_BYTES = 16 << 20;

  /** One upload starts this often in any case, as a VACUUM between two steps may take long. */
  static final Duration TRICKLE = Duration.ofMillis(100);

  /** The brake lets go this long after the last step, so that stuck maintenance slows nobody. */
  static final Duration PATIENCE = Duration.ofMinutes(1);

  /** The most that uploads can save up, or a quiet hour would pay for a long burst. */
  private static final long MAX_CREDIT = 256 << 20;

  private final Ticker ticker;
  private final Lock lock = new ReentrantLock(true);
  private final Condition changed = lock.newCondition();

  // Guarded by lock.
  private long until;
  private long nextTrickle;
  private long credit;

  public Brake(Ticker ticker) {
    this.ticker = ticker;
    until = ticker.read();
    nextTrickle = until;
  }

  /** Returns once an upload of this size may start. */
  public void admit(long bytes) {
    lock.lock();
    try {
      for (long now = ticker.read(); credit <= 0 && until - now > 0; now = ticker.read()) {
        if (now - nextTrickle >= 0) {
          nextTrickle = now + TRICKLE.toNanos();
          return;
        }
        Uninterruptibles.awaitUninterruptibly(changed, Duration.ofNanos(nextTrickle - now));
      }
      credit -= bytes;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Notes a step of a pass. Uploads get three quarters of what it freed, so that a backlog shrinks.
   *
   * @param hasMore whether the pass goes on
   */
  void freed(long bytes, boolean hasMore) {
    lock.lock();
    try {
      long now = ticker.read();
      if (hasMore && bytes >= BACKLOG_BYTES) {
        credit = Math.min((until - now > 0 ? credit : 0) + bytes / 4 * 3, MAX_CREDIT);
        until = now + PATIENCE.toNanos();
      } else {
        until = now;
      }
      changed.signalAll();
    } finally {
      lock.unlock();
    }
  }
}
