package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;

/**
 * Gives the room of deleted files back to a full disk, and restores the reserve so that writes go
 * on. A client may be waiting for it.
 */
final class EmergencyReclaim implements Runnable {
  /**
   * For the sweeps, and again for each table's VACUUM. What takes longer is left to the background.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** Others may make room too, so a rescue is repeated after this even if no client has. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(2);

  /** With this much free on the disk, moving contents is not worth a client's wait. */
  private static final long AMPLE_BYTES = 32 << 20;

  private final Database database;
  private final Maintenance.Host host;
  private final Vacuum vacuum;
  private final TaskRecorder recorder;
  private final BlobMover mover;
  private final Stopwatch sinceLast;
  private long lastTurnover = -1;
  private long lastDeleted;
  private boolean hasFreePages;

  EmergencyReclaim(Database database, Maintenance.Host host, Vacuum vacuum, TaskRecorder recorder) {
    this.database = database;
    this.host = host;
    this.vacuum = vacuum;
    this.recorder = recorder;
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
          List<MaintenanceRecords.Signs> volumes =
              new MaintenanceRecords(database).signs(host.server());
          long turnover =
              volumes.stream().mapToLong(volume -> host.turnover().applyAsLong(volume.id())).sum();
          boolean hasChanged = turnover != lastTurnover;
          if (hasChanged || (repeats && sinceLast.elapsed().compareTo(RETRY_INTERVAL) >= 0)) {
            lastTurnover = turnover;
            database.reserve().closeDeletedFiles();
            sweep(volumes);
            vacuum();
            restoreReserve(hasChanged);
            sinceLast.reset().start();
          }
        });
  }

  private void sweep(List<MaintenanceRecords.Signs> volumes) {
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    for (MaintenanceRecords.Signs volume : volumes) {
      var passes = new Passes(database, volume, host.clock());
      attempt(() -> finish(volume.name() == null ? passes.purge() : passes.clear(), spent));
      attempt(() -> finish(passes.sweep(Optional.empty()), spent));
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
  private void attempt(Runnable step) {
    try {
      step.run();
    } catch (DatabaseException e) {
      recorder.failed(Task.VACUUM, MaintenanceRecords.NO_VOLUME, e);
    }
  }

  private static void finish(Pass pass, Stopwatch spent) {
    boolean hasMore = true;
    while (hasMore && spent.elapsed().compareTo(PATIENCE) < 0) {
      hasMore = pass.step();
    }
  }
}
