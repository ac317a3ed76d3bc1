package pgnfs.maintenance;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Decides when each task is due for one volume. A pass that looks at the whole volume is followed
 * by a rest in proportion to its size, so looking takes about the same small share of any machine.
 */
final class MaintenanceSchedule {
  private static final Duration REST_PER_ROW = Duration.ofNanos(250_000);
  private static final Duration SHORTEST_SWEEP_REST = Duration.ofSeconds(2);

  /** Sweeping an idle volume finds what no commit announces, such as an abandoned upload. */
  private static final Duration IDLE_SWEEP_REST = Duration.ofMinutes(15);

  /** This is also the least time for which a chunk must have been left alone to be merged. */
  private static final Duration SHORTEST_MERGE_REST = Duration.ofMinutes(1);

  private static final Duration EXPIRY_REST = Duration.ofSeconds(10);
  private static final Duration REST_AFTER_FAILURE = Duration.ofSeconds(10);

  /** A sweep does not wait out its rest once this, and a tenth of the volume, may be garbage. */
  private static final long MUCH_GARBAGE = 64 << 20;

  /** Nor does expiry once this may have gone to history, which may be over its size by then. */
  private static final long MUCH_HISTORY = 4 << 20;

  /** When a task last ended, what the volume was like at its start, and how many rows it saw. */
  private record Last(long time, long position, long turnover, long visited, boolean hasFailed) {}

  private final Ticker ticker;
  private final BooleanSupplier isShortOfRoom;

  // Guarded by this.
  private final Map<Task, Last> passes = new EnumMap<>(Task.class);
  private final Set<Task> running = EnumSet.noneOf(Task.class);
  private boolean mayHaveGarbage;
  private long mergedUpTo;

  MaintenanceSchedule(Ticker ticker, BooleanSupplier isShortOfRoom) {
    this.ticker = ticker;
    this.isShortOfRoom = isShortOfRoom;
  }

  /**
   * Tells whether a task should start.
   *
   * @param turnover grows by the bytes that clients write to the volume or delete from it
   * @param hasTurn without it, a volume whose turnover stands still is not searched for work
   */
  synchronized boolean isDue(Task task, Signs volume, long turnover, boolean hasTurn) {
    Last was = passes.get(task);
    if (running.contains(task)
        || (volume.name() == null) != (task == Task.PURGE)
        || (was != null && was.hasFailed() && !hasRested(was, REST_AFTER_FAILURE))) {
      return false;
    }
    boolean maySearch = hasTurn || turnover != (was == null ? 0 : was.turnover());
    return switch (task) {
      case PURGE -> true;
      case CLEAR -> volume.hasRemnants();
      case EXPIRE ->
          volume.hasExpiry()
              || (maySearch
                  && (volume.hasHistory() || volume.hasPin())
                  && (was == null || isExpiryDue(was, turnover)));
      case MERGE -> maySearch && (was == null || isMergeDue(was, volume));
      case SWEEP ->
          (maySearch || mayHaveGarbage) && (was == null || isSweepDue(was, volume, turnover));
      case VACUUM, VACUUM_ALL -> false;
    };
  }

  /** Returns the log's position when the last merge started, or zero. */
  synchronized long settled() {
    Last was = passes.get(Task.MERGE);
    return was == null ? 0 : was.position();
  }

  synchronized void started(Task task) {
    running.add(task);
    if (task == Task.MERGE) {
      mergedUpTo = settled();
    } else if (task == Task.SWEEP) {
      mayHaveGarbage = false;
    }
  }

  /** Notes the end of a pass, given the log's position and the turnover at its start. */
  synchronized void ended(
      Task task, long position, long turnover, Pass.Outcome outcome, boolean hasFailed) {
    running.remove(task);
    passes.put(task, new Last(ticker.read(), position, turnover, outcome.visited(), hasFailed));
    mayHaveGarbage |= outcome.items() > 0 || (hasFailed && task == Task.SWEEP);
  }

  private boolean isExpiryDue(Last was, long turnover) {
    return turnover - was.turnover() > MUCH_HISTORY || hasRested(was, EXPIRY_REST);
  }

  private boolean isMergeDue(Last was, Signs volume) {
    return hasRested(was, SHORTEST_MERGE_REST)
        && (volume.position() != mergedUpTo || hasRested(was, Duration.ofDays(1)));
  }

  private boolean isSweepDue(Last was, Signs volume, long turnover) {
    long much = Math.max(MUCH_GARBAGE, volume.space().stored() / 10);
    boolean hasChanged = mayHaveGarbage || volume.position() != was.position();
    return turnover - was.turnover() > (isShortOfRoom.getAsBoolean() ? 0 : much)
        || hasRested(was, hasChanged ? SHORTEST_SWEEP_REST : IDLE_SWEEP_REST);
  }

  private boolean hasRested(Last was, Duration shortest) {
    Duration rest = shortest.plus(REST_PER_ROW.multipliedBy(was.visited()));
    return ticker.read() - was.time() >= rest.toNanos();
  }
}
