package pgnfs.rpc;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import pgnfs.fs.FileSystem;

/**
 * What the RPC layer may hold, whatever clients send.
 *
 * @param totalBytes for all calls, and as much again for all replies
 * @param connectionBytes for one connection's calls, and as much again for its replies
 * @param cacheBytes for the duplicate request cache, and as much again for Kerberos contexts
 */
public record RpcLimits(int connections, long totalBytes, long connectionBytes, long cacheBytes) {
  /** The largest call: one transfer, and room for what surrounds it. */
  public static final int MAX_RECORD_BYTES = FileSystem.MAX_TRANSFER + (16 << 10);

  /** Calls in flight on one connection. It is half the workers, so one cannot occupy them all. */
  static final int CONNECTION_CALLS = 64;

  /** Far more than there are cores, because a worker mostly waits for a group commit. */
  static final int WORKERS = 2 * CONNECTION_CALLS;

  /** What a connection may hold outside the totals: in calls, in replies, and read ahead. */
  static final int ALLOWANCE_BYTES = 8 << 10;

  /** What a call costs beside its bytes: its objects, and the header of its reply. */
  static final int OVERHEAD_BYTES = 512;

  /** How long a client may take over one call or reply. */
  static final Duration STALL = Duration.ofMinutes(5);

  /** The same, while other clients wait for the memory that it holds. */
  static final Duration CONTENDED_STALL = Duration.ofSeconds(3);

  /**
   * How long a connection may carry nothing. An NFSv4 client renews even the longest lease sooner.
   */
  static final Duration IDLE = Duration.ofHours(2);

  /** What TLS adds to a connection: its engine, a part of a record, and a part of a handshake. */
  private static final int TLS_BYTES = 72 << 10;

  private static final long MIB = 1 << 20;

  /** Returns limits that suit this process's heap and its limit on open files. */
  public static RpcLimits ofThisProcess(RpcSecurity security) {
    long heap = Runtime.getRuntime().maxMemory();
    // G1 rounds an array of 1 MiB up to whole regions, so calls may take twice their size.
    long total = Math.max(heap / 16, 16 * MIB);
    // What each connection may hold outside the totals comes to at most a quarter of the heap.
    int each = 3 * ALLOWANCE_BYTES + (security.certificates() == null ? 0 : TLS_BYTES);
    long connections = Math.min(heap / 4 / each, 1 << 16);
    if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix) {
      // The database needs descriptors too.
      connections = Math.min(connections, unix.getMaxFileDescriptorCount() / 4 * 3);
    }
    return new RpcLimits(
        (int) connections, total, Math.min(total / 4, 32 * MIB), Math.min(heap / 32, 64 * MIB));
  }
}
