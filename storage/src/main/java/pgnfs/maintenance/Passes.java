package pgnfs.maintenance;

import com.google.common.collect.ObjectArrays;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.LockTimeout;
import pgnfs.db.Sql;

/**
 * Makes the passes of one volume, and calls the SQL functions that they consist of.
 *
 * @param lockTimeout how long a call waits for the volume's log, or for a row
 */
record Passes(Database database, Signs volume, InstantSource clock, Duration lockTimeout) {
  /** Returns a pass through all of the volume as it is now. */
  Pass whole(Task task) {
    return make(task, volume.position(), any -> Optional.empty());
  }

  /**
   * Returns a pass that goes on from its saved progress, if it has any.
   *
   * @param settled a new merge leaves alone what changed after this position
   */
  Pass make(Task task, long settled, Function<Task, Optional<long[]>> saved) {
    return switch (task) {
      case PURGE -> Drain.ofBytes(() -> count("purge_volume(?)"));
      case CLEAR -> Drain.ofRows(() -> count("clear_remnants(?)"));
      case EXPIRE -> expire();
      case MERGE -> new Compaction(this, saved.apply(task).orElse(Compaction.start(settled)));
      case SWEEP -> new BlobGc(this, saved.apply(task).orElse(BlobGc.start()));
      case VACUUM, VACUUM_ALL -> throw new IllegalArgumentException(task + " is for no one volume");
    };
  }

  /** Calls a function whose first argument is the volume, as one short transaction. */
  <T> T call(String function, Sql.RowReader<T> reader, @Nullable Object... others) {
    String query = LockTimeout.around(function, lockTimeout);
    Object[] values = ObjectArrays.concat(volume.id().value(), others);
    return database.run(sql -> sql.one(query, reader, values));
  }

  void run(String function, Object... others) {
    call(function, row -> true, others);
  }

  /** Returns how much a function has deleted, or empty if it found nothing left to do. */
  Optional<Long> count(String function, Object... others) {
    return call(function, row -> Optional.ofNullable(row.getObject(1, Long.class)), others);
  }

  /** Applies the journal's tail if it can, so that a pass finds all that has been deleted. */
  void applyJournal() {
    try {
      run("apply_journal(?)");
    } catch (DatabaseException e) {
      Scheduler.log("journal", e); // The pass may make the room that this lacked.
    }
  }

  long now() {
    return Nanos.of(clock.instant());
  }

  private Pass expire() {
    var isReleased = new AtomicBoolean();
    return Drain.ofRows(
        () -> {
          if (!isReleased.get()) {
            if (call("measure_history(?)", row -> row.getBoolean(1))) {
              return Optional.of(0L);
            }
            isReleased.set(true);
            run("release_history(?, ?)", now());
          }
          return count("expire_history(?)");
        });
  }
}
