package pgnfs.cli.service;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Supplier;
import pgnfs.export.Exports;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.rpc.RpcSecurity;

/**
 * How the protocols are served.
 *
 * @param exports asked on every call, so it must be quick
 * @param lease how long a silent client is sure to keep its opens and locks
 * @param heapBytes what the limits on clients' state are derived from
 */
public record ServiceSettings(
    InetSocketAddress address,
    String serverName,
    Supplier<Exports> exports,
    Duration lease,
    long heapBytes,
    PortmapSettings portmap,
    CallMeters meters,
    RpcSecurity security) {
  /** Serves with no Kerberos and no TLS. */
  public ServiceSettings(
      InetSocketAddress address,
      String serverName,
      Supplier<Exports> exports,
      Duration lease,
      long heapBytes,
      PortmapSettings portmap,
      CallMeters meters) {
    this(address, serverName, exports, lease, heapBytes, portmap, meters, RpcSecurity.NONE);
  }

  /** Serves with no portmapper, Kerberos or TLS, and publishes no meters. */
  public ServiceSettings(
      InetSocketAddress address,
      String serverName,
      Supplier<Exports> exports,
      Duration lease,
      long heapBytes) {
    this(
        address,
        serverName,
        exports,
        lease,
        heapBytes,
        PortmapSettings.NONE,
        CallMeters.unpublished(),
        RpcSecurity.NONE);
  }

  public ServiceSettings with(RpcSecurity other) {
    return new ServiceSettings(
        address, serverName, exports, lease, heapBytes, portmap, meters, other);
  }
}
