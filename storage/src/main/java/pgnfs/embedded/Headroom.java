package pgnfs.embedded;

import com.google.common.base.Suppliers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import pgnfs.base.FreeSpace;

/**
 * The free space of the cluster's disk, less what PostgreSQL needs for itself. It stops if it
 * cannot extend its write-ahead log or write a checkpoint, so the tables must never take that room.
 */
final class Headroom implements FreeSpace {
  private static final long LEAST_LAG = 80 << 20;
  private static final long LEAST_MARGIN = 32 << 20;

  /** More than could be written while a reading is kept. */
  private static final long PLENTY = 4L << 30;

  private final File tables;
  private final File log;
  private final boolean isOneDisk;

  /** The log outgrows max_wal_size while a checkpoint lags. */
  private final long logAllowance;

  /** For writes that are under way, the rows that removals add, and PostgreSQL's own files. */
  private final long margin;

  private final Supplier<Long> recent;

  Headroom(Path cluster, long maxWalBytes) throws IOException {
    tables = cluster.toFile();
    log = logOf(cluster);
    isOneDisk =
        Files.getAttribute(cluster, "unix:dev")
            .equals(Files.getAttribute(log.toPath(), "unix:dev"));
    logAllowance = maxWalBytes + Math.max(maxWalBytes / 2, LEAST_LAG);
    margin = Math.max(maxWalBytes / 2, LEAST_MARGIN);
    recent = Suppliers.memoizeWithExpiration(() -> beside(logAllowance), Duration.ofMillis(100));
  }

  /** Returns the room that a cluster's tables and log could share. */
  static long withLog(Path cluster) {
    return cluster.toFile().getUsableSpace() + sizeOf(logOf(cluster));
  }

  @Override
  public long bytes() {
    return beside(Math.max(0, logAllowance - sizeOf(log)));
  }

  /** Every commit asks. So it looks at the disk anew, and at the log's files, only if it must. */
  @Override
  public boolean has(long wanted) {
    return recent.get() - PLENTY >= wanted || beside(logAllowance) >= wanted || bytes() >= wanted;
  }

  private long beside(long logGrowth) {
    long free = tables.getUsableSpace() - margin;
    if (isOneDisk) {
      return free - logGrowth;
    }
    long logFree = log.getUsableSpace() - logGrowth;
    return logFree > 0 ? free : Math.min(free, logFree - 1);
  }

  private static File logOf(Path cluster) {
    return cluster.resolve("pg_wal").toFile();
  }

  /** A file that PostgreSQL removes meanwhile counts as empty. */
  private static long sizeOf(File directory) {
    File[] files = directory.listFiles();
    return files == null ? 0 : Arrays.stream(files).mapToLong(File::length).sum();
  }
}
