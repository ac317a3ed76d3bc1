package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;
import pgnfs.fs.VolumeId;

/**
 * Gives the room of deleted files back to a full disk, and restores the reserve so that writes go
 * on. A client may be waiting for it.
 */
final class EmergencyReclaim implements Runnable {
  private static final List<Task> CLEAR_AND_SWEEP = List.of(Task.CLEAR, Task.SWEEP);

  /**
   * For the sweeps, and again for each table's VACUUM. What takes longer is left to the background.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** Others may make room too, so a rescue is repeated after this even if no client has. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(2);

  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(1);

  /** With this much free on the disk, moving contents is not worth a client's wait. */
  private static final long AMPLE_BYTES = 32 << 20;

  private final Database database;
  private final Maintenance.Host host;
  private final Vacuum vacuum;
  private final BlobMover mover;
  private final Stopwatch sinceLast;
  private long lastTurnover = -1;
  private long lastDeleted;
  private boolean hasFreePages;

  EmergencyReclaim(Database database, Maintenance.Host host, Vacuum vacuum) {
    this.database = database;
    this.host = host;
    this.vacuum = vacuum;
    mover = new BlobMover(database);
    sinceLast = Stopwatch.createStarted(host.ticker());
  }

  /** Does nothing if nothing has changed since a moment ago, so that a refusal comes soon. */
  @Override
  public void run() {
    run(true);
  }

  /**
   * Acts before any client asks, if the disk is full and a volume has changed since the last time.
   */
  void runIfFull() {
    if (!database.reserve().hasRoomFor(0)) {
      run(false);
    }
  }

  private synchronized void run(boolean repeats) {
    attempt(
        () -> {
          long turnover = host.turnover().values().stream().mapToLong(Long::longValue).sum();
          boolean hasChanged = turnover != lastTurnover;
          if (hasChanged || (repeats && sinceLast.elapsed().compareTo(RETRY_INTERVAL) >= 0)) {
            lastTurnover = turnover;
            database.reserve().closeDeletedFiles();
            sweep();
            vacuum();
            restoreReserve(hasChanged);
            sinceLast.reset().start();
          }
        });
  }

  /** The time may run out, so the volumes that clients have changed come first. */
  private void sweep() {
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    BooleanSupplier hasTime = () -> spent.elapsed().compareTo(PATIENCE) < 0;
    Set<VolumeId> used = Set.copyOf(Maps.filterValues(host.turnover(), n -> n > 0).keySet());
    List<Signs> volumes = new ArrayList<>(new MaintenanceRecords(database).signs(host.server()));
    volumes.sort(Comparator.comparing(each -> each.name() != null && !used.contains(each.id())));
    for (Signs volume : volumes) {
      var passes = new Passes(database, volume, host.clock(), LOCK_TIMEOUT);
      if (used.contains(volume.id())) {
        passes.applyJournal();
      }
      for (Task task : volume.name() == null ? List.of(Task.PURGE) : CLEAR_AND_SWEEP) {
        attempt(() -> vacuum.scheduler().run(task, volume.id(), passes.whole(task), hasTime));
      }
    }
  }

  /** Of all tables, since the counts of dead rows lag by up to a second. */
  private void vacuum() {
    attempt(() -> vacuum.within(PATIENCE));
    database.reserve().closeDeletedFiles();
  }

  private void restoreReserve(boolean hasChanged) {
    Reserve reserve = database.reserve();
    OptionalLong deleted = vacuum.upkeep().vacuumedDeletions();
    boolean hasFreed = deleted.orElse(lastDeleted) != lastDeleted;
    if (hasFreed) {
      mover.restart();
    }
    if ((hasChanged || hasFreed) && !reserve.hasRoomFor(AMPLE_BYTES)) {
      attempt(() -> mover.shrink(this::vacuum));
    }
    if (deleted.isPresent()) {
      lastDeleted = vacuum.upkeep().vacuumedDeletions().orElse(deleted.getAsLong());
    }
    // Free pages that stay in a table can take new files too. Without a deletion to justify it,
    // each refusal would hand another piece of the reserve to the writers.
    hasFreePages |= hasFreed;
    if (reserve.restore() || (hasFreePages && reserve.restoreInPart())) {
      hasFreePages = false;
    }
  }

  /** A step that fails does not stop the next, which may make the room that it lacked. */
  private static void attempt(Runnable step) {
    try {
      step.run();
    } catch (DatabaseException e) {
      Scheduler.log(Task.VACUUM.label(), e);
    }
  }
}
