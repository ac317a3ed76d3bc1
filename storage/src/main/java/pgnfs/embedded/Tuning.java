package pgnfs.embedded;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** PostgreSQL's settings for a load of many small synchronous commits and large TOAST writes. */
final class Tuning {
  private static final long MIB = 1 << 20;

  private Tuning() {}

  /** The settings for this machine, or for the container's limit if there is one. */
  static String forDisk(Path cluster) throws IOException {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    return settings(
        memory / MIB,
        Files.getFileStore(cluster).getTotalSpace() / MIB,
        Headroom.withLog(cluster) / MIB);
  }

  static String settings(long memoryMib, long diskMib, long freeMib) {
    // Small, because pgnfs and the kernel both cache the same data. Large buffers slow down bulk
    // writes, since each backend faults in every page of them that it touches.
    long buffers = Math.max(16, Math.min(memoryMib / 8, 256));
    // Each byte of a file passes through the log, and each new file of that is first filled with
    // zeros. A small log soon reuses its files, and they are still in the kernel's cache.
    long log = Math.max(128, Math.min(diskMib / 10, 1024));
    // Twice the log or more is kept free, which must leave room for files on a crowded disk.
    log = Math.max(48, Math.min(log, freeMib / 8));
    return String.format(
        Locale.ROOT,
        """
        shared_buffers = %dMB
        effective_cache_size = %dMB
        wal_buffers = %dMB
        max_wal_size = %dMB
        min_wal_size = %dMB
        checkpoint_timeout = 15min
        checkpoint_completion_target = %s
        max_connections = 200
        # Queries are short lookups by key.
        jit = off
        random_page_cost = 1.1
        # Inodes and directories are updated often, and deleted files leave much to reclaim.
        autovacuum_naptime = 10s
        autovacuum_vacuum_cost_limit = 2000
        # Keeps the server's log small, and the contents of files out of it.
        log_checkpoints = off
        checkpoint_warning = 0
        log_autovacuum_min_duration = -1
        log_min_error_statement = panic
        """,
        buffers,
        Math.max(buffers, memoryMib / 2),
        // A checkpoint is due by what has left these buffers, so they delay it by their size.
        Math.min(buffers / 4, log / 8),
        log,
        log,
        // A checkpoint that is spread out sleeps for 100 ms at a time, in which VACUUM can write
        // more than a small log holds.
        log < 512 ? "0" : "0.9");
  }
}
