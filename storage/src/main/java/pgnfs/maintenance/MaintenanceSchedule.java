package pgnfs.maintenance;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Decides when each task is due for one volume. A pass that looks at the whole volume is followed
 * by a rest in proportion to its size, so looking takes about the same small share of any machine.
 */
final class MaintenanceSchedule {
  private static final Duration REST_PER_ROW = Duration.ofNanos(250_000);
  private static final Duration SHORTEST_SWEEP_REST = Duration.ofSeconds(2);

  /** Finds what no commit announces, such as an abandoned upload. */
  private static final Duration LONGEST_SWEEP_REST = Duration.ofMinutes(15);

  /** So also the least time for which a chunk must have been left alone to be merged. */
  private static final Duration SHORTEST_MERGE_REST = Duration.ofMinutes(1);

  private static final Duration AGING_INTERVAL = Duration.ofSeconds(10);

  /**
   * A sweep does not wait out its rest once this much, and a tenth of the volume, may be garbage.
   */
  private static final long MUCH_GARBAGE = 64 << 20;

  /** A task's last start, and what the pass found. */
  private record Last(long time, long position, long turnover, long visited) {}

  private final Ticker ticker;
  private final BooleanSupplier isShortOfRoom;
  private final Map<Task, Last> last = new EnumMap<>(Task.class);
  private boolean mayHaveGarbage;
  private long mergedUpTo;
  private long storedBytes;

  MaintenanceSchedule(Ticker ticker, BooleanSupplier isShortOfRoom) {
    this.isShortOfRoom = isShortOfRoom;
    this.ticker = ticker;
  }

  /**
   * Tells whether a task should start.
   *
   * @param turnover grows by the bytes that are written to the volume or deleted from it
   */
  boolean isDue(Task task, MaintenanceRecords.Signs volume, long turnover) {
    if (volume.name() == null) {
      return task == Task.PURGE;
    }
    Last was = last.get(task);
    return switch (task) {
      case CLEAR -> volume.hasRemnants();
      case EXPIRE ->
          volume.hasExpiry()
              || (volume.isAging() && (was == null || since(was).compareTo(AGING_INTERVAL) >= 0));
      case MERGE ->
          was == null
              || (hasRested(was, SHORTEST_MERGE_REST)
                  && (volume.position() != mergedUpTo || since(was).toDays() > 0));
      case SWEEP -> was == null || isSweepDue(was, volume.position(), turnover);
      case PURGE, VACUUM, VACUUM_ALL -> false;
    };
  }

  /** Notes a start, and returns the log's position at the task's last one, or zero. */
  long started(Task task, long position, long turnover) {
    Last was = last.put(task, new Last(ticker.read(), position, turnover, 0));
    long earlier = was == null ? 0 : was.position();
    if (task == Task.MERGE) {
      mergedUpTo = earlier;
    } else if (task == Task.SWEEP) {
      mayHaveGarbage = false;
    }
    return earlier;
  }

  void finished(Task task, Pass.Outcome outcome) {
    last.computeIfPresent(
        task,
        (key, was) -> new Last(ticker.read(), was.position(), was.turnover(), outcome.visited()));
    mayHaveGarbage |= outcome.items() > 0;
    if (outcome.space() != null) {
      storedBytes = outcome.space().stored();
    }
  }

  /** Makes a sweep due again. The other tasks are so by their signs, or after their usual rest. */
  void failed(Task task) {
    mayHaveGarbage |= task == Task.SWEEP;
  }

  private boolean isSweepDue(Last was, long position, long turnover) {
    long enough = isShortOfRoom.getAsBoolean() ? 0 : Math.max(MUCH_GARBAGE, storedBytes / 10);
    if (turnover - was.turnover() > enough) {
      return true;
    }
    boolean hasChanged = mayHaveGarbage || position != was.position();
    return hasRested(was, hasChanged ? SHORTEST_SWEEP_REST : LONGEST_SWEEP_REST);
  }

  private boolean hasRested(Last was, Duration shortest) {
    return since(was).compareTo(shortest.plus(REST_PER_ROW.multipliedBy(was.visited()))) >= 0;
  }

  private Duration since(Last was) {
    return Duration.ofNanos(ticker.read() - was.time());
  }
}
