package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;

/**
 * Decides which tables a server vacuums and analyzes: each as soon as much of it has changed, and
 * all at an interval. Autovacuum is too slow for the first, and its pace is not ours to set.
 */
final class VacuumSchedule {
  private static final Logger LOG = LoggerFactory.getLogger(VacuumSchedule.class);

  private static final Duration LOOK_INTERVAL = Duration.ofMillis(1500);

  /** Of contents, which TOAST keeps in rows of 2 kB, this is 20 MB. */
  private static final long DEAD_ROWS = 10_000;

  /** With the disk full, even this many are worth it. */
  private static final long FEW_DEAD_ROWS = 200;

  private static final long CHANGED_ROWS = 50_000;

  /** What has held space from one look to the next is named in the log. */
  private static final Duration HOLDER_INTERVAL = Duration.ofMinutes(5);

  /** Rows that a VACUUM had to leave are not tried again before this. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(30);

  /** Keeps a VACUUM of all tables that fails from taking the place of the others. */
  private static final Duration PAUSE_AFTER_ALL = Duration.ofHours(1);

  private static final long LEAST_BATCH = 32 << 20;
  private static final long LARGEST_BATCH = 512 << 20;

  /** Each VACUUM scans the TOAST table's whole index, so beyond this size they must be rarer. */
  private static final int MAX_BATCHES_IN_TABLE = 200;

  private final Vacuum vacuum;
  private final TableUpkeep upkeep;
  private final MaintenanceRecords records;
  private final Maintenance.Host host;
  private final Duration interval;

  // Used by one thread. The times are the ticker's.
  private long nextLook;
  private long nextTryOfChanged;
  private long nextTryOfAll;
  private long nextLookAtHolders;
  private Map<String, String> holders = Map.of();
  private Map<String, String> named = Map.of();

  // Used by the thread that sweeps.
  private long batch;
  private long freedSinceBatch;

  VacuumSchedule(
      Vacuum vacuum, MaintenanceRecords records, Maintenance.Host host, Duration interval) {
    this.vacuum = vacuum;
    this.records = records;
    this.host = host;
    this.interval = interval;
    upkeep = vacuum.upkeep();
    nextLook = after(Duration.ZERO);
    nextTryOfChanged = nextLook;
    nextTryOfAll = nextLook;
    nextLookAtHolders = after(HOLDER_INTERVAL);
  }

  /** The next look comes after a rest that is as long as this one took. */
  void runIfDue() {
    if (!hasCome(nextLook) && !host.isShortOfRoom().getAsBoolean()) {
      return;
    }
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    try {
      if (hasCome(nextTryOfAll) && isAllDue()) {
        nextTryOfAll = after(Comparators.min(interval, PAUSE_AFTER_ALL));
        vacuum.all(true);
      } else if (hasCome(nextTryOfChanged)) {
        vacuumChanged();
      }
    } catch (DatabaseException e) {
      Scheduler.log(Task.VACUUM.label(), e);
    }
    nextLook =
        after(Comparators.max(LOOK_INTERVAL, Comparators.min(spent.elapsed(), HOLDER_INTERVAL)));
    vacuum.reserve().fill();
    if (hasCome(nextLookAtHolders)) {
      nextLookAtHolders = after(HOLDER_INTERVAL);
      nameHolders();
    }
  }

  /**
   * Vacuums the blobs right behind a sweep, while the pages that it has emptied are still in
   * PostgreSQL's buffers. Later, VACUUM would read them through a small ring of buffers and wait
   * for the log at each turn, which beside fast writers makes it slower than they are.
   */
  void followSweep(long freedBytes) {
    freedSinceBatch += freedBytes;
    try {
      if (batch == 0) {
        batch = Longs.constrainToRange(upkeep.sharedBufferBytes() / 2, LEAST_BATCH, LARGEST_BATCH);
      }
      if (freedSinceBatch >= batch) {
        freedSinceBatch = 0;
        for (TableUpkeep.Table table : upkeep.tables(true)) {
          if (table.name().equals("blob") && table.bytes() < MAX_BATCHES_IN_TABLE * batch) {
            vacuum.of(List.of(table), host.isShortOfRoom().getAsBoolean(), false);
          }
        }
      }
    } catch (DatabaseException e) {
      Scheduler.log(Task.VACUUM.label(), e);
    }
  }

  /** A time far in the future came from a wrong clock, and counts as long ago too. */
  private boolean isAllDue() {
    Instant now = host.clock().instant();
    Instant last = records.lastFinished(Task.VACUUM_ALL.label()).orElse(now);
    return Duration.between(last, now).abs().compareTo(interval) >= 0;
  }

  private void vacuumChanged() {
    List<TableUpkeep.Table> tables = upkeep.tables(false);
    List<TableUpkeep.Table> bloated = tables.stream().filter(this::isBloated).toList();
    if (!bloated.isEmpty()) {
      Map<String, String> before = upkeep.holders();
      boolean wasFull = host.isShortOfRoom().getAsBoolean();
      vacuum.of(bloated, wasFull, !wasFull);
      if (!upkeep.stillHolding(before).isEmpty()
          && upkeep.tables(false).stream().anyMatch(this::isBloated)) {
        nextTryOfChanged = after(RETRY_INTERVAL);
      }
    }
    List<TableUpkeep.Table> changed =
        tables.stream()
            .filter(table -> table.changed() > CHANGED_ROWS + table.rows().live() / 5)
            .toList();
    if (!changed.isEmpty()) {
      upkeep.analyze(changed);
    }
  }

  private boolean isBloated(TableUpkeep.Table table) {
    boolean wasFull = host.isShortOfRoom().getAsBoolean();
    return Stream.of(table.rows(), table.toast())
        .anyMatch(
            counts -> counts.dead() > (wasFull ? FEW_DEAD_ROWS : DEAD_ROWS + counts.live() / 20));
  }

  private void nameHolders() {
    Map<String, String> old = upkeep.stillHolding(holders);
    for (String holder : Maps.difference(old, named).entriesOnlyOnLeft().values()) {
      LOG.warn("Space cannot be reused because of {}.", holder);
    }
    named = old;
    holders = upkeep.holders();
  }

  private long after(Duration time) {
    return host.ticker().read() + time.toNanos();
  }

  private boolean hasCome(long time) {
    return host.ticker().read() - time >= 0;
  }
}
