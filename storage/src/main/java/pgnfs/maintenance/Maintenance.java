package pgnfs.maintenance;

import com.google.common.base.Ticker;
import com.google.common.math.LongMath;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.maintenance.Scheduler.Lane;

/**
 * A server's maintenance. Each second it reads the {@link Signs} of some volumes in one query, and
 * hands the scheduler what is due for those.
 *
 * <p>It looks at the volumes that have changed or whose schedule is due, and at a share of the
 * others in turn, to find what nobody told it. Work that an idle volume may need waits for a rarer
 * turn. So what an idle server costs does not grow with its volumes.
 */
public final class Maintenance implements AutoCloseable {
  private static final int IDLE_LOOKS_PER_TICK = 400;
  private static final int TURNS_PER_TICK = 2;

  /** A volume whose log is held keeps a lane from the others for this long at a time. */
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

  /**
   * The server that maintenance runs in.
   *
   * @param isShortOfRoom tells whether the database's disk has been full lately
   * @param turnover counts the bytes that clients have written to each volume or deleted from it
   */
  public record Host(
      String server,
      InstantSource clock,
      Ticker ticker,
      BooleanSupplier isShortOfRoom,
      Map<VolumeId, Long> turnover,
      WriteThrottle throttle,
      Observer observer) {
    long turnoverOf(VolumeId volume) {
      return turnover.getOrDefault(volume, 0L);
    }
  }

  private record Known(Tending tending, MaintenanceSchedule schedule, AtomicBoolean isLive) {}

  private final Database database;
  private final MaintenanceSettings settings;
  private final Host host;
  private final MaintenanceRecords records;
  private final Scheduler scheduler;
  private final TableUpkeep upkeep;
  private final Pacing pacing;
  private final VacuumSchedule vacuums;
  private final EmergencyReclaim emergency;
  private final Set<VolumeId> changed = ConcurrentHashMap.newKeySet();
  private final Map<VolumeId, Known> volumes = new ConcurrentHashMap<>();

  // Used only by the thread that ticks.
  private CompletableFuture<?> vacuuming = CompletableFuture.completedFuture(null);

  /** It starts anywhere, so that a server which restarts often still comes to every volume. */
  private long ticks = ThreadLocalRandom.current().nextInt();

  public Maintenance(Database database, MaintenanceSettings settings, Host host) {
    this.database = database;
    this.settings = settings;
    this.host = host;
    records = new MaintenanceRecords(database);
    scheduler = new Scheduler(records, host.clock(), host.observer());
    upkeep = new TableUpkeep(database);
    var vacuum = new Vacuum(upkeep, database.reserve(), scheduler);
    vacuums = new VacuumSchedule(vacuum, records, host, settings.vacuumInterval());
    pacing = new Pacing(host, settings.vacuums() ? vacuums::followSweep : bytes -> {});
    emergency = new EmergencyReclaim(database, host, vacuum);
  }

  /** Notes that a volume may have changed. */
  public void changed(VolumeId volume) {
    changed.add(volume);
  }

  /**
   * Starts what is due, and waits for none of it. One thread calls this once a second.
   *
   * @param onSeen is told the signs that were read
   * @param onGone is told of a volume that has been purged, or moved to another server
   */
  public void tick(Consumer<Signs> onSeen, Consumer<VolumeId> onGone) {
    if (vacuuming.isDone()) {
      vacuuming = scheduler.start(Lane.VACUUM, Task.VACUUM.label(), Pass.of(this::tendDisk));
    }
    Tending.Reading now = Tending.Reading.of(host.clock());
    long lookMask = maskFor(volumes.size(), IDLE_LOOKS_PER_TICK);
    Set<VolumeId> wanted = new HashSet<>(changed);
    changed.removeAll(wanted);
    volumes.forEach(
        (id, known) -> {
          if (hasTurn(id, lookMask) || known.tending().isOverdue(now)) {
            wanted.add(id);
          }
        });
    try {
      List<Signs> found = records.signs(host.server(), wanted, lookMask, ticks);
      long turnMask = maskFor(Math.max(volumes.size(), found.size()), TURNS_PER_TICK);
      for (Signs signs : found) {
        onSeen.accept(signs);
        startDue(signs, now, hasTurn(signs.id(), turnMask));
        wanted.remove(signs.id());
      }
    } catch (RuntimeException e) {
      changed.addAll(wanted);
      throw e;
    }
    volumes.keySet().removeAll(wanted);
    wanted.forEach(onGone);
    ticks++;
  }

  /** Frees, on the caller's thread, what can be freed within a few seconds. */
  public void makeRoom() {
    if (settings.reclaims() && settings.vacuums()) {
      emergency.run();
    } else {
      database.reserve().restoreInPart();
    }
  }

  /** Returns at once. A step that is under way may still end, which is safe in any process. */
  @Override
  public void close() {
    scheduler.close();
    host.throttle().release();
    upkeep.close();
  }

  /** Ids are random, so their low bits spread the volumes evenly over the ticks. */
  private boolean hasTurn(VolumeId volume, long mask) {
    return (volume.value() & mask) == (ticks & mask);
  }

  private static long maskFor(long volumes, int perTick) {
    return LongMath.ceilingPowerOfTwo(Math.max(0, volumes - 1) / perTick + 1) - 1;
  }

  private void tendDisk() {
    database.reserve().limitSqlWriters();
    if (settings.reclaims() && settings.vacuums()) {
      emergency.runIfFull();
    }
    if (settings.vacuums()) {
      vacuums.runIfDue();
    }
  }

  private void startDue(Signs volume, Tending.Reading now, boolean hasTurn) {
    Known known =
        volumes.computeIfAbsent(
            volume.id(),
            id ->
                new Known(
                    new Tending(),
                    new MaintenanceSchedule(host.ticker(), host.isShortOfRoom()),
                    new AtomicBoolean()));
    known.isLive().set(volume.name() != null);
    var passes = new Passes(database, volume, host.clock(), LOCK_TIMEOUT);
    known.tending().startIfDue(passes, now, hasTurn, scheduler);
    long turnover = host.turnoverOf(volume.id());
    for (Task task : Task.values()) {
      if (settings.reclaims() && known.schedule().isDue(task, volume, turnover, hasTurn)) {
        start(task, passes, known, turnover);
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The scheduler logs a failure.
  private void start(Task task, Passes passes, Known known, long turnover) {
    MaintenanceSchedule schedule = known.schedule();
    VolumeId id = passes.volume().id();
    Pass pass = passes.make(task, schedule.settled(), saved -> records.progress(id, saved));
    Pass job = scheduler.new Job(task, id, pass, () -> task == Task.PURGE || known.isLive().get());
    schedule.started(task);
    scheduler
        .start(Lane.RECLAIM, task.label(), () -> pacing.step(task, id, job))
        .whenComplete(
            (nothing, failure) -> {
              long position = passes.volume().position();
              schedule.ended(task, position, turnover, pass.outcome(), failure != null);
              changed(id);
            });
  }
}
