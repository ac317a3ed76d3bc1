package pgnfs.write;

import com.google.common.base.Ticker;
import com.google.common.collect.Comparators;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.fs.FsException;
import pgnfs.leader.Lease;
import pgnfs.model.Inode;
import pgnfs.store.OutsideCommits;

/**
 * Retries a volume's changes that need a row which an SQL transaction has locked.
 *
 * <p>A call that waits takes a worker, and a part of its connection's calls and memory. So only a
 * few calls of the whole process may wait for long, and fewer if they are large. The others fail
 * with BUSY, which makes their clients wait instead.
 *
 * <p>A retry stands in no queue of PostgreSQL's, so busy SQL writers could pass a file among
 * themselves for ever. A change that sees this happen closes the file's gate: transactions that
 * already have or await the file finish, and new ones wait for the change.
 */
public final class LockWaits {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(2);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

  /** Any call may wait this long, as most transactions are short. */
  private static final Duration PATIENCE = Duration.ofMillis(250);

  /** What is left of that once a wait has shown that the volume has a long transaction. */
  private static final Duration SHORT_PATIENCE = Duration.ofMillis(10);

  /** For this long after such a wait, that transaction is taken to be open still. */
  private static final Duration MEMORY = Duration.ofSeconds(2);

  /** A write counts as one more waiting call for each of these. */
  private static final int BYTES_PER_WAIT = 256 << 10;

  /** The limits that all volumes share. */
  public static final class Limits {
    private final Semaphore longWaits = new Semaphore(8);

    /** A closed gate takes a connection of the pool. */
    private final Semaphore closedGates = new Semaphore(2);
  }

  private final Limits limits;
  private final Lease lease;
  private final OutsideCommits outside;
  private final Ticker ticker;

  /** The files for whose own row some call has been waiting long. */
  private final Multiset<Long> lockedFiles = ConcurrentHashMultiset.create();

  private volatile long lastLongWait;

  public LockWaits(Limits limits, Lease lease, OutsideCommits outside, Ticker ticker) {
    this.limits = limits;
    this.lease = lease;
    this.outside = outside;
    this.ticker = ticker;
    lastLongWait = ticker.read() - MEMORY.toNanos();
  }

  /** Fails with BUSY if a write to the file would end so, before its bytes are sent in vain. */
  void refuseIfHopeless(long file, int bytes) {
    if (limits.longWaits.availablePermits() <= bytes / BYTES_PER_WAIT
        && lockedFiles.contains(file)) {
      throw new FsException(new Wait.OnRows(outside.volume(), List.of(file)));
    }
  }

  /**
   * Says what a parked change waits for. It leaves directories out, since the row of one also names
   * whoever is writing any other file in it.
   */
  Wait obstacleOf(Pending<?> parked) {
    return new Wait.OnRows(outside.volume(), filesOf(parked).stream().map(Inode::number).toList());
  }

  /** Attempts a parked change until it is finished, or may wait no longer. */
  <T> T retry(Pending<T> parked, int bytes, UnaryOperator<Pending<T>> attempt) {
    long start = ticker.read();
    int permits = 1 + bytes / BYTES_PER_WAIT;
    boolean mayWaitLong = false;
    Long lockedFile = null;
    Wait obstacle = obstacleOf(parked);
    Wait outer = WatchedThread.beginWait(obstacle);
    try {
      Pending<T> last = parked;
      for (Duration pause = FIRST_PAUSE; last.isParked(); pause = doubled(pause)) {
        long now = ticker.read();
        if (now - start > PATIENCE.toNanos()) {
          lastLongWait = now;
          if (lockedFile == null && last.rows().size() == 1) {
            lockedFile = last.rows().get(0).number();
            lockedFiles.add(lockedFile);
          }
        }
        mayWaitLong = mayWaitLong || limits.longWaits.tryAcquire(permits);
        if (!mayWaitLong
            && now - lastLongWait < MEMORY.toNanos()
            && now - start > SHORT_PATIENCE.toNanos()) {
          throw new FsException(obstacle);
        }
        lease.pause(pause);
        List<Inode> before = filesOf(last);
        last = attempt.apply(last.again());
        if (last.isParked() && !filesOf(last).equals(before)) {
          last = retryBehindGates(last, attempt);
        }
      }
      return last.result();
    } finally {
      WatchedThread.endWait(outer);
      if (lockedFile != null) {
        lockedFiles.remove(lockedFile);
      }
      if (mayWaitLong) {
        limits.longWaits.release(permits);
      }
    }
  }

  /**
   * Retries while new SQL writers are kept from the change's files, and returns the last attempt.
   */
  private <T> Pending<T> retryBehindGates(Pending<T> parked, UnaryOperator<Pending<T>> attempt) {
    if (!limits.closedGates.tryAcquire()) {
      return parked;
    }
    long end = ticker.read() + OutsideCommits.LONGEST_CLOSURE.toNanos();
    Supplier<Pending<T>> retries =
        () -> {
          Pending<T> last = parked;
          for (Duration pause = FIRST_PAUSE;
              last.isParked() && end - ticker.read() > 0;
              pause = doubled(pause)) {
            lease.pause(pause);
            last = attempt.apply(last.again());
          }
          return last;
        };
    try {
      return outside.withGatesClosed(filesOf(parked), retries).orElse(parked);
    } finally {
      limits.closedGates.release();
    }
  }

  /** SQL writers lock a directory's row only while they commit, which the writer's turn covers. */
  private static List<Inode> filesOf(Pending<?> parked) {
    return parked.rows().stream().filter(row -> !row.isDirectory()).toList();
  }

  private static Duration doubled(Duration pause) {
    return Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
  }
}
