package pgnfs.maintenance;

import com.google.common.primitives.Longs;
import java.util.List;
import pgnfs.db.DatabaseException;

/**
 * Vacuums the blobs right behind a sweep, while the pages that it has emptied are still in
 * PostgreSQL's buffers. Later, VACUUM would read them through a ring of 256 kB and wait for the log
 * at each turn, which beside fast writers makes it slower than they are. For one thread.
 */
final class Lockstep {
  private static final long LEAST_BATCH = 32 << 20;
  private static final long LARGEST_BATCH = 512 << 20;

  /**
   * Each VACUUM scans the whole index of the TOAST table, so beyond this size they must be rarer.
   */
  private static final int MAX_BATCHES_IN_TABLE = 200;

  private final TableUpkeep upkeep;
  private final TaskRecorder recorder;
  private final Vacuum vacuum;
  private long batch;
  private long waiting;

  Lockstep(TableUpkeep upkeep, Vacuum vacuum, TaskRecorder recorder) {
    this.upkeep = upkeep;
    this.recorder = recorder;
    this.vacuum = vacuum;
  }

  void freed(long bytes) {
    waiting += bytes;
    try {
      if (batch == 0) {
        batch = Longs.constrainToRange(upkeep.sharedBufferBytes() / 2, LEAST_BATCH, LARGEST_BATCH);
      }
      if (waiting >= batch) {
        waiting = 0;
        vacuum();
      }
    } catch (DatabaseException e) {
      recorder.failed(Task.VACUUM, MaintenanceRecords.NO_VOLUME, e);
    }
  }

  private void vacuum() {

    List<TableUpkeep.Table> blobs =
        upkeep.tables(true).stream()
            .filter(
                table ->
                    table.name().equals("blob") && table.bytes() < MAX_BATCHES_IN_TABLE * batch)
            .toList();
    if (!blobs.isEmpty()) {
      vacuum.of(blobs, false);
    }
  }
}
