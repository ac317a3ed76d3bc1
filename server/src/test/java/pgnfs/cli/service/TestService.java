package pgnfs.cli.service;

import com.google.common.base.Ticker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Supplier;
import pgnfs.export.Exports;
import pgnfs.nfs4.state.DelegationMode;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.portmap.Portmapper;
import pgnfs.rpc.RpcSecurity;
import pgnfs.volume.ActiveStorage;

/** Starts the native engine, with defaults for what most tests do not care about. */
public final class TestService {
  public static final PortmapSettings NO_PORTMAP =
      new PortmapSettings(null, null, Portmapper.STANDARD_PORT);

  private TestService() {}

  public static CallMeters unpublishedMeters() {
    return new CallMeters(new SimpleMeterRegistry(), Duration.ZERO, Ticker.systemTicker());
  }

  /** Serves with no portmapper, Kerberos or TLS, and publishes no meters. */
  public static ServiceSettings settings(
      InetSocketAddress address,
      String serverName,
      Supplier<Exports> exports,
      Duration lease,
      long heapBytes) {
    return settings(
        address, serverName, exports, lease, heapBytes, NO_PORTMAP, unpublishedMeters());
  }

  /** Serves with no Kerberos and no TLS. */
  public static ServiceSettings settings(
      InetSocketAddress address,
      String serverName,
      Supplier<Exports> exports,
      Duration lease,
      long heapBytes,
      PortmapSettings portmap,
      CallMeters meters) {
    return new ServiceSettings(
        address,
        serverName,
        exports,
        lease,
        DelegationMode.READ,
        heapBytes,
        portmap,
        meters,
        RpcSecurity.NONE);
  }

  public static NfsService start(ActiveStorage storage, ServiceSettings settings)
      throws IOException {
    return start(storage, settings, storage.servingTime());
  }

  public static NfsService start(ActiveStorage storage, ServiceSettings settings, Ticker leaseClock)
      throws IOException {
    return new NfsService(storage, settings, leaseClock, Engine.NATIVE);
  }
}
