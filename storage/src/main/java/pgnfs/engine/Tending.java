package pgnfs.engine;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.VolumeName;
import pgnfs.store.HistoryTables;
import pgnfs.write.CoalescingTask;

/** What the passing of time asks of a volume. A step that fails does not stop the others. */
record Tending(VolumeName volume, HistoryTables tables) implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(Tending.class);

  @Override
  public void run() {
    CoalescingTask.attempt(this::followClock);
    CoalescingTask.attempt(tables::expireChanges);
    for (Duration period : tables.periods()) {
      CoalescingTask.attempt(() -> tables.expireScheduled(period));
      CoalescingTask.attempt(() -> tables.takeScheduled(period));
    }
  }

  private void followClock() {
    if (tables.followClock(true)) {
      LOG.warn(
          "The clock of this server or of the database has jumped, as seen on the volume {}."
              + " Nothing expires early because of that.",
          volume);
    }
  }
}
