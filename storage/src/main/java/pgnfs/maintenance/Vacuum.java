package pgnfs.maintenance;

import java.time.Duration;
import java.util.List;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;

/** The one way to run VACUUM: through the scheduler, and with the reserve to fall back on. */
record Vacuum(TableUpkeep upkeep, Reserve reserve, Scheduler scheduler) {
  /** Vacuums and analyzes every table thoroughly. */
  void all(boolean paced) {
    run(Task.VACUUM_ALL, () -> upkeep.vacuum(upkeep.tables(false), true, true, paced));
    reserve.topUp();
  }

  void of(List<TableUpkeep.Table> tables, boolean thorough, boolean paced) {
    run(Task.VACUUM, () -> upkeep.vacuum(tables, false, thorough, paced));
  }

  /** Vacuums every table thoroughly, unless it takes longer than the limit. */
  void within(Duration limit) {
    run(Task.VACUUM, () -> upkeep.vacuumWithin(upkeep.tables(false), limit));
  }

  private void run(Task task, Runnable command) {
    scheduler.run(
        task, MaintenanceRecords.NO_VOLUME, Pass.of(() -> withReserve(command)), () -> true);
  }

  private void withReserve(Runnable command) {
    try {
      command.run();
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.DISK_FULL) {
        throw e;
      }
      // Writes are refused for as long as the reserve is released, so it is only borrowed.
      boolean tookWrites = reserve.hasRoomFor(0);
      reserve.release();
      try {
        command.run();
      } finally {
        if (tookWrites) {
          reserve.restore();
        }
      }
    }
  }
}
