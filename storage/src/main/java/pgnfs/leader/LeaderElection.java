package pgnfs.leader;

import com.google.common.base.Ticker;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;
import pgnfs.db.DatabaseException;

/** Waits until this process may take a server's name, and takes it. */
public final class LeaderElection {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);
  private static final Duration POLL = Duration.ofMillis(100);

  /** A holder that is still connected may be in a long pause, and a takeover costs clients more. */
  private static final Duration WAIT_FOR_THE_SILENT = Duration.ofSeconds(10);

  private LeaderElection() {}

  /**
   * Returns once the name is held. A holder's lease runs from before its beat was written, and the
   * wait from after that beat was read, so the two never overlap whatever the clocks say.
   */
  public static void await(ServerRow row, Ticker ticker, Consumer<String> onWaiting)
      throws InterruptedException {
    ServerRow.Seen previous = null;
    long unchangedSince = 0;
    boolean announced = false;
    boolean warned = false;
    while (true) {
      boolean isDue = false;
      try {
        ServerRow.Seen seen = row.look();
        if (previous == null || !sameBeat(previous, seen)) {
          unchangedSince = ticker.read();
        }
        previous = seen;
        boolean free = isFree(seen, row);
        isDue = free || ticker.read() - unchangedSince > patienceWith(seen).toNanos();
        if (isDue && row.take(seen, self())) {
          return;
        }
        if (!free && seen.connected() && !announced) {
          announced = true;
          onWaiting.accept(seen.holder());
        }
      } catch (DatabaseException e) {
        if (e.kind() == DatabaseException.Kind.OTHER) {
          throw new UserError(
              "Cannot take the server name %s (%s).".formatted(row.name(), e.getMessage()));
        }
        if (isDue && !warned) {
          warned = true;
          LOG.warn(
              "Cannot take over the server {} yet, and goes on trying. The database may be waiting"
                  + " for a synchronous replica: {}",
              row.name(),
              e.getMessage());
        }
        LOG.debug("Waiting for the database.", e);
        if (e.kind() != DatabaseException.Kind.LOCKED) {
          previous = null; // The holder could not beat meanwhile either.
        }
      }
      Thread.sleep(POLL.toMillis());
    }
  }

  /** The token is ours if the reply to an earlier attempt was lost. */
  private static boolean isFree(ServerRow.Seen seen, ServerRow row) {
    return seen.token() == null || seen.token() == row.token();
  }

  private static Duration patienceWith(ServerRow.Seen holder) {
    return holder.connected() ? WAIT_FOR_THE_SILENT : Lease.SAFELY_OVER;
  }

  private static boolean sameBeat(ServerRow.Seen first, ServerRow.Seen second) {
    return first.beat() == second.beat() && Objects.equals(first.token(), second.token());
  }

  private static String self() {
    // Reads "pid@host".
    String name = ManagementFactory.getRuntimeMXBean().getName();
    return "process " + name.replace("@", " on ");
  }
}
