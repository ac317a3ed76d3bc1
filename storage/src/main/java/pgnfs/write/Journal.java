package pgnfs.write;

import com.google.common.base.Ticker;
import com.google.common.primitives.Ints;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.model.ChangeSet;
import pgnfs.read.VolumeState;
import pgnfs.store.JournalTable;
import pgnfs.store.LogRow;
import pgnfs.store.VolumeLog;

/**
 * Stores a volume's commits, and keeps its journal's tail short.
 *
 * <p>As a rule a commit is appended to the journal, and a background thread applies many at once.
 * An append takes no lock on rows, so it cannot see what an SQL writer is changing. While one is
 * open, commits are therefore direct: the tail is applied, and then the commit's own rows.
 *
 * <p>What this object knows of the tail only decides when to apply it. The database has the truth,
 * and any session may apply the tail there.
 */
public final class Journal {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

  /** Commits stay direct for this long, so that the next SQL writer finds no tail to wait for. */
  private static final Duration DIRECT_FOR = Duration.ofSeconds(1);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

  /** A tail may have this many rows for each record that it may have. */
  private static final int ROWS_PER_RECORD = 32;

  /**
   * How long a tail may get. A batch starts at half of the records, once the first has waited for
   * the delay, or once none has come for a quarter of that. With no records, every commit is
   * direct.
   */
  public record Limits(int records, Duration delay) {
    /** Every reader in SQL looks through the tail, and an SQL writer waits for it. */
    public static final Limits DEFAULT = new Limits(256, Duration.ofMillis(50));
  }

  /** A record's share of the limit, in rows, and when it was appended. */
  private record Appended(int weight, long time) {}

  private final VolumeState state;
  private final VolumeLog log;
  private final JournalTable table;
  private final Limits limits;
  private final ScheduledExecutorService appliers;
  private final LongConsumer onBatch;
  private final Ticker ticker;

  /** Held while the tail is being applied. */
  private final Object applying = new Object();

  // Guarded by this.
  private final Deque<Appended> tail = new ArrayDeque<>(0);
  private int weight;
  private boolean hasTimer;

  private volatile long directUntil;

  /**
   * Prepares to store a volume's commits.
   *
   * @param onBatch is told the nanoseconds that each batch took
   */
  public Journal(
      VolumeState state,
      VolumeLog log,
      JournalTable table,
      Limits limits,
      ScheduledExecutorService appliers,
      LongConsumer onBatch,
      Ticker ticker) {
    this.state = state;
    this.log = log;
    this.table = table;
    this.limits = limits;
    this.appliers = appliers;
    this.onBatch = onBatch;
    this.ticker = ticker;
    directUntil = ticker.read();
  }

  /** Returns the number of records that are yet to be applied. */
  public synchronized int length() {
    return tail.size();
  }

  /** Returns how long the first of them has waited. */
  public synchronized Duration age() {
    return Duration.ofNanos(tail.isEmpty() ? 0 : ticker.read() - tail.element().time());
  }

  /** Returns once the records that were appended before the call are applied. */
  public void drain() {
    synchronized (applying) {
      int count = length();
      if (count == 0) {
        return;
      }
      long start = ticker.read();
      if (table.apply()) {
        goDirect();
      }
      onBatch.accept(ticker.read() - start);
      forget(count);
    }
  }

  /**
   * Stores changes as the log's next row. Only the writer calls this.
   *
   * @param isDiskFull if so the commit is direct, since its rows might not fit once it is answered
   */
  void commit(LogRow next, ChangeSet changes, boolean durable, boolean isDiskFull) {
    int share = Ints.saturatedCast(Math.max(ROWS_PER_RECORD, changes.rows()));
    if (!isDiskFull && mayAppend(changes, share)) {
      makeRoom(share);
      if (table.append(state.tip(), next, changes, state.policy(), durable)) {
        add(share);
        return;
      }
      goDirect();
    }
    drain();
    log.commit(state.tip(), next, changes, state.policy(), durable);
  }

  /** Stores changes that are only access times. Only the writer calls this. */
  void commitAccessTimes(ChangeSet changes) {
    drain();
    log.commitAccessTimes(state.tip(), changes, state.policy());
  }

  int storedLength() {
    return table.isAvailable() ? table.tailLength() : 0;
  }

  /** Takes on the records that a recovery has found, whoever appended them. */
  void adopt(int found) {
    // One more, since a batch that is under way may forget records that it has not seen.
    for (int i = Math.max(0, Math.min(found, length()) - 1); i < found; i++) {
      add(ROWS_PER_RECORD);
    }
  }

  /**
   * The database can find a path for the feed only once the rows are in their tables. A record
   * holds only new versions of rows, which an access time does not make.
   */
  private boolean mayAppend(ChangeSet changes, int share) {
    return table.isAvailable()
        && share <= maxWeight() / 2
        && ticker.read() - directUntil >= 0
        && changes.events().stream().noneMatch(event -> event.path().isEmpty())
        && changes.inodes().keySet().stream().noneMatch(changes::onlyAccesses);
  }

  private void makeRoom(int share) {
    if (isAbove(maxWeight() - share)) {
      synchronized (applying) { // The batch that is under way may be enough.
        if (isAbove(maxWeight() - share)) {
          drain();
        }
      }
    }
  }

  private void goDirect() {
    directUntil = ticker.read() + DIRECT_FOR.toNanos();
  }

  private int maxWeight() {
    return limits.records() * ROWS_PER_RECORD;
  }

  private synchronized boolean isAbove(int limit) {
    return weight > limit;
  }

  private synchronized void add(int share) {
    tail.add(new Appended(share, ticker.read()));
    weight += share;
    if (weight >= maxWeight() / 2 && weight - share < maxWeight() / 2) {
      appliers.execute(() -> CoalescingTask.attempt(this::applyIfDue));
    }
    if (!hasTimer) {
      startTimer(nanosUntilDue());
    }
  }

  private synchronized void forget(int count) {
    for (int i = 0; i < count; i++) {
      weight -= tail.remove().weight();
    }
  }

  private synchronized long nanosUntilDue() {
    if (tail.isEmpty() || weight >= maxWeight() / 2) {
      return 0;
    }
    long now = ticker.read();
    long delay = limits.delay().toNanos();
    return Math.min(tail.getFirst().time() + delay - now, tail.getLast().time() + delay / 4 - now);
  }

  /** The tail of a volume that has gone is left to its next server, or to the purge. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  private synchronized void startTimer(long nanos) {
    hasTimer = !tail.isEmpty() && !state.isGone();
    if (hasTimer) {
      appliers.schedule(() -> CoalescingTask.attempt(this::onTimer), nanos, TimeUnit.NANOSECONDS);
    }
  }

  private void onTimer() {
    long pause = RETRY_PAUSE.toNanos();
    try {
      applyIfDue();
      pause = nanosUntilDue();
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.OUT_OF_STEP) {
        throw e;
      }
      LOG.error("A volume's journal cannot be applied: run pgnfs check.", e);
    } finally {
      startTimer(pause);
    }
  }

  private void applyIfDue() {
    synchronized (applying) {
      if (nanosUntilDue() <= 0) {
        drain();
      }
    }
  }
}
