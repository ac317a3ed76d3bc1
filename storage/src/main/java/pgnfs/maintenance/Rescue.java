package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.Optional;
import pgnfs.postgres.Database;
import pgnfs.postgres.DatabaseException;
import pgnfs.postgres.MaintenanceRecords;
import pgnfs.postgres.TableUpkeep;

/** Frees the room of deleted files at once, for a client that waits because the disk is full. */
record Rescue(
    Database database, Maintenance.Host host, TableUpkeep upkeep, Vacuum vacuum, Journal journal)
    implements Runnable {
  /** The sweep of a large volume takes longer, and is left to the background. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** Beyond this size, VACUUM would take longer than a client should wait. */
  private static final long LARGEST_TABLE = 16L << 30;

  @Override
  public void run() {
    Stopwatch spent = Stopwatch.createStarted(host.ticker());
    try {
      for (MaintenanceRecords.Signs volume :
          new MaintenanceRecords(database).signs(host.server())) {
        var passes = new Passes(database, volume, host.clock());
        finish(volume.name() == null ? passes.purge() : passes.clear(), spent);
        finish(passes.sweep(Optional.empty()), spent);
      }
      // All of them, since the counts of dead rows lag by up to a second.
      vacuum.of(
          upkeep.tables(true).stream().filter(table -> table.bytes() < LARGEST_TABLE).toList(),
          false);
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
