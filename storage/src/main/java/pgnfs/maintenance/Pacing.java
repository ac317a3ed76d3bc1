package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongConsumer;
import pgnfs.fs.VolumeId;

/**
 * Shares the machine between clients and the passes that free space. For one thread.
 *
 * <p>As a rule a pass rests after each step. At that pace it would fall behind clients that write
 * and delete without a pause. So while any pass has a backlog, none rests and large writes wait.
 */
final class Pacing {
  private static final int REST_PER_WORK = 2;

  /** A merge frees little, and each of its steps holds up the volume's writer. */
  private static final int REST_PER_MERGE_BESIDE_WRITERS = 10;

  /** A step that took longer was waiting for something, and has rested already. */
  private static final Duration LONGEST_REST = Duration.ofSeconds(2);

  /** A step that frees less has found no backlog. It is half of the most that one frees. */
  private static final long BACKLOG_BYTES = 16 << 20;

  private final Maintenance.Host host;
  private final LongConsumer onHurriedFreeing;
  private final Set<Pass> backlogs = new HashSet<>();

  Pacing(Maintenance.Host host, LongConsumer onHurriedFreeing) {
    this.host = host;
    this.onHurriedFreeing = onHurriedFreeing;
  }

  /** Takes a step and the rest after it, and tells whether there are more. */
  boolean step(Task task, VolumeId volume, Pass pass) {
    Stopwatch spent = Stopwatch.createStarted();
    long turnover = host.turnoverOf(volume);
    long before = pass.outcome().freedBytes();
    boolean hasMore = false;
    long freed = 0;
    try {
      hasMore = pass.step();
      freed = pass.outcome().freedBytes() - before;
    } finally {
      throttle(pass, hasMore && freed >= BACKLOG_BYTES, freed);
    }
    boolean isNeeded = freed > 0 && host.isShortOfRoom().getAsBoolean();
    if (isNeeded || freed >= BACKLOG_BYTES || !backlogs.isEmpty()) {
      onHurriedFreeing.accept(freed);
    } else {
      boolean isInTheWay = task == Task.MERGE && host.turnoverOf(volume) > turnover;
      int factor = isInTheWay ? REST_PER_MERGE_BESIDE_WRITERS : REST_PER_WORK;
      Uninterruptibles.sleepUninterruptibly(
          Comparators.min(spent.elapsed().multipliedBy(factor), LONGEST_REST));
    }
    return hasMore;
  }

  private void throttle(Pass pass, boolean hasBacklog, long freed) {
    if (hasBacklog) {
      backlogs.add(pass);
    } else {
      backlogs.remove(pass);
    }
    if (backlogs.isEmpty()) {
      host.throttle().release();
    } else if (freed > 0) {
      host.throttle().freed(freed);
    }
  }
}
