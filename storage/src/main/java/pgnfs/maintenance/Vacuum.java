package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;

/**
 * The one way to run VACUUM: with the reserve to fall back on, and recorded.
 *
 * @param wasFull tells whether the disk has been full lately, so that it needs the empty pages
 */
record Vacuum(TableUpkeep upkeep, Reserve reserve, TaskRecorder recorder, BooleanSupplier wasFull) {
  /** Vacuums and analyzes every table thoroughly. */
  void all(boolean paced) {
    run(Task.VACUUM_ALL, () -> upkeep.vacuum(upkeep.tables(false), true, true, paced));
    reserve.topUp();
  }

  void of(List<TableUpkeep.Table> tables, boolean paced) {
    run(Task.VACUUM, () -> upkeep.vacuum(tables, false, wasFull.getAsBoolean(), paced));
  }

  /** Vacuums every table thoroughly, unless it takes longer than the limit. */
  void within(Duration limit) {
    run(Task.VACUUM, () -> upkeep.vacuumWithin(upkeep.tables(false), limit));
  }

  void fillReserve() {
    reserve.fill();
  }

  private void run(Task task, Runnable command) {
    Stopwatch spent = Stopwatch.createStarted();
    try {
      command.run();
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.DISK_FULL) {
        throw e;
      }
      reserve.release();
      command.run();
    }
    recorder.finished(task, MaintenanceRecords.NO_VOLUME, spent.elapsed(), 0, null);
  }
}
