package pgnfs.maintenance;

import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.base.SteadyClock;
import pgnfs.db.DatabaseException;
import pgnfs.maintenance.Scheduler.Lane;

/**
 * What the passing of time asks of one volume: it follows the clock, and takes and expires what the
 * schedules and the feed ask for. For one thread, apart from the static methods.
 */
final class Tending {
  private static final Logger LOG = LoggerFactory.getLogger(Tending.class);

  /** The same as clock_tolerance() in SQL. */
  private static final long TOLERANCE = Duration.ofSeconds(2).toNanos();

  /** The wall clock and the monotonic one, read together. */
  record Reading(long wall, SteadyClock.Uptime uptime) {
    static Reading of(InstantSource clock) {
      return new Reading(Nanos.of(clock.instant()), SteadyClock.uptimeBeside(clock));
    }

    boolean keepsPaceWith(Reading earlier) {
      return Math.abs(wall - earlier.wall - (uptime.nanos() - earlier.uptime.nanos())) <= TOLERANCE;
    }
  }

  // The last run, and what it started from.
  private CompletableFuture<?> result = CompletableFuture.completedFuture(null);
  private @Nullable Reading started;
  private long position;
  private List<Long> periods = List.of();

  /** The latest uptime at which neither the log had moved since a run, nor the clock jumped. */
  private @Nullable Long quietUntil;

  /** Tells whether the last run failed, or a schedule has come into another period since. */
  boolean isOverdue(Reading now) {
    Reading last = started;
    return result.isCompletedExceptionally()
        || (last != null && periods.stream().anyMatch(p -> now.wall() / p != last.wall() / p));
  }

  /** Starts a run if one is due, by signs that were loaded after the given reading. */
  void startIfDue(Passes passes, Reading now, boolean hasTurn, Scheduler scheduler) {
    Signs volume = passes.volume();
    if (!result.isDone() || volume.name() == null) {
      return;
    }
    boolean hasFailed = result.isCompletedExceptionally();
    boolean isQuiet =
        !hasFailed
            && started != null
            && now.keepsPaceWith(started)
            && volume.position() == position;
    if (isQuiet) {
      quietUntil = now.uptime().nanos();
    }
    if (isOverdue(now)
        || !volume.periods().equals(periods)
        || (ages(volume) && (hasTurn || !isQuiet))
        || volume.time() > passes.now()) {
      started = now;
      position = volume.position();
      periods = volume.periods();
      Long quiet = quietUntil;
      result =
          scheduler.start(
              hasFailed ? Lane.RETRY : Lane.TIMED, "tend", Pass.of(() -> run(passes, quiet)));
    }
  }

  private static boolean ages(Signs volume) {
    return volume.hasHistory() || volume.hasFeed() || !volume.periods().isEmpty();
  }

  /** Does all that is due. A part that fails does not stop the others, and is thrown at the end. */
  static void run(Passes passes, @Nullable Long quietUntil) {
    List<Runnable> parts = new ArrayList<>();
    parts.add(() -> followClock(passes, true, quietUntil));
    if (passes.volume().hasFeed()) {
      parts.add(() -> passes.run("expire_changes(?)"));
    }
    for (long period : passes.volume().periods()) {
      parts.add(() -> passes.run("take_scheduled(?, ?, ?)", period, passes.now()));
      parts.add(() -> passes.run("expire_scheduled(?, ?, ?)", period, passes.now()));
    }
    DatabaseException failure = null;
    for (Runnable part : parts) {
      try {
        part.run();
      } catch (DatabaseException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /**
   * Records how much time has passed, without which nothing ages, and frees the log from a time in
   * the future.
   *
   * @param isServer whether this process serves the volume
   */
  static void followClock(Passes passes, boolean isServer, @Nullable Long quietUntil) {
    Reading now = Reading.of(passes.clock());
    boolean hasJumped =
        passes.call(
            "follow_clock(?, ?, ?, ?, ?, ?)",
            row -> row.getBoolean(1),
            now.wall(),
            now.uptime().boot(),
            now.uptime().nanos(),
            isServer,
            quietUntil);
    if (hasJumped && isServer) {
      LOG.warn(
          "The clock of this server or of the database has jumped, as seen on the volume {}."
              + " Nothing expires early because of that.",
          passes.volume().name());
    }
  }
}
