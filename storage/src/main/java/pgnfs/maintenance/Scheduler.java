package pgnfs.maintenance;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import pgnfs.base.Daemons;
import pgnfs.db.DatabaseException;
import pgnfs.fs.VolumeId;

/**
 * Runs passes step by step, saves their progress, and records how they end.
 *
 * <p>Work runs on the caller's thread, or in a lane. The work in a lane takes one step each in
 * turn, so a long pass delays no other. Each lane has one thread, however many volumes there are.
 */
final class Scheduler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
  private static final Duration SAVE_INTERVAL = Duration.ofSeconds(5);

  enum Lane {
    /** Short work that should be on time, such as a scheduled snapshot. */
    TIMED,
    /** The same for volumes where it failed last time, as it may wait for a lock again. */
    RETRY,
    RECLAIM,
    VACUUM
  }

  private final MaintenanceRecords records;
  private final InstantSource clock;
  private final Observer observer;
  private final Map<Lane, ExecutorService> lanes =
      Maps.toMap(
          List.of(Lane.values()),
          lane -> Daemons.pool("pgnfs-" + Ascii.toLowerCase(lane.name()), 1, Integer.MAX_VALUE));

  Scheduler(MaintenanceRecords records, InstantSource clock, Observer observer) {
    this.records = records;
    this.clock = clock;
    this.observer = observer;
  }

  /** Runs a pass on this thread, without rests, until it ends or is no longer wanted. */
  void run(Task task, VolumeId volume, Pass pass, BooleanSupplier isWanted) {
    var job = new Job(task, volume, pass, isWanted);
    boolean hasMore = true;
    while (hasMore) {
      hasMore = job.step();
    }
  }

  /** Takes the steps of some work in a lane, and logs a failure under the given name. */
  CompletableFuture<Void> start(Lane lane, String name, Pass work) {
    var result = new CompletableFuture<Void>();
    queue(requireNonNull(lanes.get(lane)), name, work, result);
    return result;
  }

  @Override
  public void close() {
    lanes.values().forEach(ExecutorService::shutdown);
  }

  static void log(String name, RuntimeException failure) {
    LOG.atLevel(isFault(failure) ? Level.WARN : Level.DEBUG)
        .setCause(failure)
        .log("The maintenance task {} failed, and will be tried again.", name);
  }

  /** An outage is reported by whoever serves clients, and a taken lock is no fault. */
  private static boolean isFault(RuntimeException failure) {
    return !(failure instanceof DatabaseException e)
        || e.kind() == DatabaseException.Kind.OTHER
        || e.kind() == DatabaseException.Kind.DISK_FULL;
  }

  private static void queue(
      ExecutorService lane, String name, Pass work, CompletableFuture<Void> result) {
    lane.execute(
        () -> {
          try {
            if (!lane.isShutdown() && work.step()) {
              queue(lane, name, work, result);
            } else {
              result.complete(null);
            }
          } catch (RuntimeException e) {
            if (!lane.isShutdown()) {
              log(name, e);
            }
            result.completeExceptionally(e);
          }
        });
  }

  /** A pass that is recorded. If a step fails, the next pass goes on from the saved progress. */
  final class Job implements Pass {
    private final Task task;
    private final VolumeId volume;
    private final Pass pass;
    private final BooleanSupplier isWanted;
    private final Stopwatch sinceStart = Stopwatch.createStarted();
    private final Stopwatch sinceSave = Stopwatch.createStarted();

    Job(Task task, VolumeId volume, Pass pass, BooleanSupplier isWanted) {
      this.task = task;
      this.volume = volume;
      this.pass = pass;
      this.isWanted = isWanted;
    }

    @Override
    public boolean step() {
      try {
        return isWanted.getAsBoolean() && record(pass.step());
      } catch (RuntimeException e) {
        if (isFault(e)) {
          observer.failed(task);
        }
        throw e;
      }
    }

    @Override
    public Outcome outcome() {
      return pass.outcome();
    }

    private boolean record(boolean hasMore) {
      try {
        if (!hasMore) {
          observer.finished(task, sinceStart.elapsed(), outcome().freedBytes());
          records.finish(volume, task, clock.instant(), sinceStart.elapsed(), outcome());
        } else if (pass.progress().length > 0 && sinceSave.elapsed().compareTo(SAVE_INTERVAL) > 0) {
          sinceSave.reset().start();
          records.saveProgress(volume, task, pass.progress());
        }
      } catch (DatabaseException e) {
        LOG.debug("The step is done, but not recorded.", e); // The disk may be full.
      }
      return hasMore;
    }
  }
}
