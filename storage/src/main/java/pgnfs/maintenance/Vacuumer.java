package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Vacuums and analyzes pgnfs's tables: each as soon as much of it has changed, and all at an
 * interval. Autovacuum is too slow for the first, and its pace is not ours to set. For one thread.
 */
final class Vacuumer {
  private static final Logger LOG = LoggerFactory.getLogger(Vacuumer.class);

  private static final Duration LOOK_INTERVAL = Duration.ofSeconds(2);
  private static final Duration URGENT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration LONGEST_BURST = Duration.ofSeconds(10);

  /** Of contents, which TOAST keeps in rows of 2 kB, this is 20 MB. */
  private static final long DEAD_ROWS = 10_000;

  private static final long CHANGED_ROWS = 50_000;

  /** What has held space from one look to the next is named in the log. */
  private static final Duration HOLDER_INTERVAL = Duration.ofMinutes(5);

  /** Rows that a VACUUM had to leave are not tried again before this. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(30);

  /** Keeps a VACUUM of all tables that fails from taking the place of the others. */
  private static final Duration PAUSE_AFTER_ALL = Duration.ofHours(1);

  /** With the disk full, even this many are worth it. */
  private static final long FEW_DEAD_ROWS = 200;

  private final TableUpkeep upkeep;
  private final Vacuum vacuum;
  private final MaintenanceRecords records;
  private final TaskRecorder recorder;
  private final Maintenance.Host host;
  private final Pressure pressure;
  private final Duration interval;
  private final Stopwatch sinceHolders;
  private final Stopwatch sinceCalm;
  private final Map<String, Stopwatch> heldBack = new HashMap<>();
  private @Nullable Stopwatch sinceTryOfAll;
  private Set<String> holders = Set.of();
  private Set<String> named = Set.of();
  private long dead;

  Vacuumer(
      TableUpkeep upkeep,
      Vacuum vacuum,
      MaintenanceRecords records,
      TaskRecorder recorder,
      Maintenance.Host host,
      Pressure pressure,
      Duration interval) {
    this.upkeep = upkeep;
    this.vacuum = vacuum;
    this.records = records;
    this.recorder = recorder;
    this.host = host;
    this.pressure = pressure;
    this.interval = interval;
    sinceCalm = Stopwatch.createUnstarted(host.ticker());
    sinceHolders = Stopwatch.createStarted(host.ticker());
  }

  /** Does what is due, and returns how long to rest. */
  Duration work() {
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    boolean all = isAllDue();
    Task task = all ? Task.VACUUM_ALL : Task.VACUUM;
    try {
      if (all) {
        sinceTryOfAll = Stopwatch.createStarted(host.ticker());
        vacuum.all(true);
      } else {
        tendChanged();
      }
    } catch (RuntimeException e) {
      recorder.failed(task, MaintenanceRecords.NO_VOLUME, e);
    }
    vacuum.fillReserve();
    if (sinceHolders.elapsed().compareTo(HOLDER_INTERVAL) >= 0) {
      sinceHolders.reset().start();
      nameHolders();
    }
    return pressure.isHigh()
        ? URGENT_INTERVAL
        : Comparators.max(LOOK_INTERVAL, Comparators.min(spent.elapsed(), HOLDER_INTERVAL));
  }

  /** A last pass that lies in the future was timed by a wrong clock, and says nothing. */
  private boolean isAllDue() {
    if (sinceTryOfAll != null
        && sinceTryOfAll.elapsed().compareTo(Comparators.min(interval, PAUSE_AFTER_ALL)) < 0) {
      return false;
    }
    Instant now = host.clock().instant();
    return records
        .lastFinished(Task.VACUUM_ALL.label())
        .filter(last -> Duration.between(last, now).abs().compareTo(interval) >= 0)
        .isPresent();
  }

  private void tendChanged() {
    heldBack.values().removeIf(since -> since.elapsed().compareTo(RETRY_INTERVAL) >= 0);
    List<TableUpkeep.Table> tables = upkeep.tables(false);
    List<TableUpkeep.Table> bloated =
        tables.stream()
            .filter(table -> isBloated(table) && !heldBack.containsKey(table.name()))
            .toList();
    List<TableUpkeep.Table> changed =
        tables.stream()
            .filter(table -> table.changed() > CHANGED_ROWS + table.rows().live() / 5)
            .toList();
    if (isStillDying(bloated)) {
      return;
    }
    if (!bloated.isEmpty()) {
      Set<String> before = keysOf(upkeep.holders());
      vacuum.of(bloated, !pressure.isHigh());
      if (!Collections.disjoint(before, keysOf(upkeep.holders()))) {
        upkeep.tables(false).stream()
            .filter(this::isBloated)
            .forEach(
                table ->
                    heldBack.putIfAbsent(table.name(), Stopwatch.createStarted(host.ticker())));
      }
    }
    if (!changed.isEmpty()) {
      upkeep.analyze(changed);
    }
  }

  /**
   * A VACUUM frees only what had died before it began, so it lets a burst of deletions end first.
   */
  private boolean isStillDying(List<TableUpkeep.Table> bloated) {
    long before = dead;
    dead = bloated.stream().mapToLong(table -> table.rows().dead() + table.toast().dead()).sum();
    boolean waits = dead - before > DEAD_ROWS && sinceCalm.elapsed().compareTo(LONGEST_BURST) < 0;
    if (waits && !sinceCalm.isRunning()) {
      sinceCalm.start();
    } else if (!waits) {
      sinceCalm.reset();
    }
    return waits;
  }

  private void nameHolders() {
    List<TableUpkeep.Holder> present = upkeep.holders();
    List<TableUpkeep.Holder> old =
        present.stream().filter(holder -> holders.contains(holder.key())).toList();
    old.stream()
        .filter(holder -> !named.contains(holder.key()))
        .forEach(holder -> LOG.warn("Space cannot be reused because of {}.", holder.description()));
    holders = keysOf(present);
    named = keysOf(old);
  }

  static Set<String> keysOf(List<TableUpkeep.Holder> holders) {
    return holders.stream().map(TableUpkeep.Holder::key).collect(Collectors.toSet());
  }

  private boolean isBloated(TableUpkeep.Table table) {
    boolean isUrgent = host.isShortOfRoom().getAsBoolean();
    return Stream.of(table.rows(), table.toast())
        .anyMatch(
            counts -> counts.dead() > (isUrgent ? FEW_DEAD_ROWS : DEAD_ROWS + counts.live() / 20));
  }
}
