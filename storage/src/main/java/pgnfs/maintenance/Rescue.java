package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgnfs.postgres.Database;
import pgnfs.postgres.DatabaseException;
import pgnfs.postgres.MaintenanceRecords;

/**
 * Frees the room of deleted files at once, for a client that waits because the disk is full. For
 * one thread at a time.
 */
final class Rescue implements Runnable {
  /**
   * For the sweeps, and again for each table's VACUUM. What takes longer is left to the background.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final Database database;
  private final Maintenance.Host host;
  private final Vacuum vacuum;
  private final Journal journal;
  private long lastTurnover = -1;

  Rescue(Database database, Maintenance.Host host, Vacuum vacuum, Journal journal) {
    this.database = database;
    this.host = host;
    this.vacuum = vacuum;
    this.journal = journal;
  }

  /**
   * Does nothing unless something was written or deleted since the last time, so that a refusal
   * comes soon.
   */
  @Override
  public void run() {
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    try {
      List<MaintenanceRecords.Signs> volumes =
          new MaintenanceRecords(database).signs(host.server());
      long turnover =
          volumes.stream().mapToLong(volume -> host.turnover().applyAsLong(volume.id())).sum();
      if (turnover == lastTurnover) {
        return;
      }
      lastTurnover = turnover;
      for (MaintenanceRecords.Signs volume : volumes) {
        var passes = new Passes(database, volume, host.clock());
        finish(volume.name() == null ? passes.purge() : passes.clear(), spent);
        finish(passes.sweep(Optional.empty()), spent);
      }
      // Of all tables, since the counts of dead rows lag by up to a second.
      vacuum.within(PATIENCE);
    } catch (DatabaseException e) {
      journal.failed(Task.VACUUM, MaintenanceRecords.NO_VOLUME, e);
    }
  }

  private static void finish(Pass pass, Stopwatch spent) {
    boolean hasMore = true;
    while (hasMore && spent.elapsed().compareTo(PATIENCE) < 0) {
      hasMore = pass.step();
    }
  }
}
