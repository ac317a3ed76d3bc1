package pgnfs.rpc;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import pgnfs.fs.FileSystem;
import pgnfs.net.Limits;

/**
 * What the RPC layer may hold, whatever clients send.
 *
 * @param totalBytes for all calls, and as much again for all replies
 * @param connectionBytes for one connection's calls, and as much again for its replies
 * @param cacheBytes for the duplicate request cache
 */
public record RpcLimits(int connections, long totalBytes, long connectionBytes, long cacheBytes) {
  /** The largest call: one transfer, and room for what surrounds it. */
  public static final int MAX_RECORD_BYTES = FileSystem.MAX_TRANSFER + (16 << 10);

  /** What TLS adds to a connection: its engine, a part of a record, and a part of a handshake. */
  private static final int TLS_BYTES = 72 << 10;

  private static final long MIB = 1 << 20;

  /** For the duplicate request cache of this process, and as much again for Kerberos contexts. */
  public static final long CACHE_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 32, 64 * MIB);

  /** Returns limits that suit this process's heap and its limit on open files. */
  public static RpcLimits ofThisProcess(RpcSecurity security) {
    long heap = Runtime.getRuntime().maxMemory();
    // G1 rounds an array of 1 MiB up to whole regions, so calls may take twice their size.
    long total = Math.max(heap / 16, 16 * MIB);
    // What each connection may hold outside the totals comes to at most a quarter of the heap.
    int each = 3 * Limits.ALLOWANCE_BYTES + (security.certificates() == null ? 0 : TLS_BYTES);
    long connections = Math.min(heap / 4 / each, 1 << 16);
    if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix) {
      // The database needs descriptors too.
      connections = Math.min(connections, unix.getMaxFileDescriptorCount() / 4 * 3);
    }
    return new RpcLimits((int) connections, total, Math.min(total / 4, 32 * MIB), CACHE_BYTES);
  }

  Limits ofTransport() {
    return new Limits(connections, totalBytes, connectionBytes, MAX_RECORD_BYTES);
  }
}
