package pgnfs.cli.service;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Supplier;
import pgnfs.export.Exports;
import pgnfs.nfs4.state.DelegationMode;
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
    DelegationMode delegations,
    long heapBytes,
    PortmapSettings portmap,
    CallMeters meters,
    RpcSecurity security) {
  public static final String DEFAULT_NAME = "default";
  public static final int STANDARD_PORT = 2049;
}
