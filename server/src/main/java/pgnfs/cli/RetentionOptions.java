package pgnfs.cli;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.postgres.SnapshotAdmin;
import picocli.CommandLine.Option;

/** The flags that say how long a volume keeps its history and its change feed. */
final class RetentionOptions {
  @Option(
      names = "--history",
      paramLabel = "TIME",
      converter = Periods.OrOff.class,
      description =
          "Keep every commit readable for this long, such as 24h, or off (at first: off).")
  private @Nullable Duration history;

  @Option(
      names = "--feed",
      paramLabel = "TIME",
      converter = Periods.OrOff.class,
      description =
          "Record changes for pgnfs.changes and keep them this long, such as 7d, or off (at first: off).")
  private @Nullable Duration feed;

  boolean isGiven() {
    return history != null || feed != null;
  }

  void applyTo(SnapshotAdmin volume) {
    if (isGiven()) {
      volume.retain(history, feed);
    }
  }
}
