package pgnfs.cli.service;

import com.google.common.base.Ticker;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.Unavailable;
import pgnfs.handle.Handles;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Grace;
import pgnfs.observe.ObservedService;
import pgnfs.observe.StateCounts;
import pgnfs.observe.inspect.HeldState;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.rpc.Peer;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.RpcServer;
import pgnfs.volume.ActiveStorage;

/** Every protocol that pgnfs speaks, on one TCP port, with the state that they share. */
public final class NfsService implements ObservedService, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NfsService.class);
  private static final Duration SWEEP_INTERVAL = Duration.ofMillis(500);

  private final ExecutorService sweeper;
  private final Grace grace;
  private final Supplier<Exports> exports;
  private final CallMeters meters;
  private final Engine.Running engine;
  private final RpcServer server;
  private final Advertisement advertisement;

  /**
   * Starts to serve the given engine's programs.
   *
   * @param leaseClock measures leases and the grace period
   * @throws java.net.BindException if the port is taken
   */
  public NfsService(
      ActiveStorage storage, ServiceSettings settings, Ticker leaseClock, Engine chosen)
      throws IOException {
    grace = new Grace(storage.clients(), storage.volumes().holdAll(), leaseClock);
    exports = settings.exports();
    meters = settings.meters();
    var gatekeeper = new Gatekeeper(settings.exports(), settings.meters()::refused);
    var resolver = new Resolver(storage.volumes(), new Handles(storage.handleKey()), gatekeeper);
    Bytes identity = identity(storage.handleKey(), settings.serverName());
    engine =
        chosen.start(new Engine.Parts(storage, settings, resolver, grace, leaseClock, identity));
    List<RpcProgram> programs = engine.programs();
    server =
        new RpcServer(
            settings.address(),
            programs,
            RpcLimits.ofThisProcess(settings.security()),
            Ticker.systemTicker(),
            settings.security(),
            settings.meters());
    try {
      advertisement =
          new Advertisement(server.address(), programs, engine.monitor(), settings.portmap());
    } catch (UserError e) {
      server.close();
      throw e;
    }
    sweeper = Daemons.repeat("state-sweeper", SWEEP_INTERVAL, this::sweepQuietly);
  }

  @Override
  public InetSocketAddress address() {
    return server.address();
  }

  public Advertisement advertisement() {
    return advertisement;
  }

  @Override
  public List<Peer> peers() {
    return server.peers();
  }

  /** Closes the clients' connections, and goes on listening. */
  public void disconnectAll() {
    server.disconnectAll();
  }

  @Override
  public StateCounts counts() {
    return engine.counts().get();
  }

  @Override
  public List<PendingCall> pendingCalls() {
    return meters.pending(server.runningCalls());
  }

  @Override
  public Optional<HeldState> held() {
    return Optional.ofNullable(engine.held());
  }

  @Override
  public boolean isInGrace() {
    return grace.isActive();
  }

  @Override
  public List<String> awaitedClients() {
    return grace.awaited().stream().map(ClientKey::toString).sorted().toList();
  }

  /** Does now what is otherwise done twice a second: ends what has had its time. */
  public synchronized void sweep() {
    grace.endIfDue();
    exports.get().refreshHosts();
    engine.sweep().run();
  }

  /** Closes every connection, so that nothing more is acknowledged. */
  @Override
  public void close() {
    server.close();
    advertisement.close();
    engine.stop().run();
    sweeper.shutdown();
  }

  private void sweepQuietly() {
    try {
      sweep();
    } catch (Unavailable e) {
      LOG.debug("The sweep ends with the service.", e);
    } catch (RuntimeException e) {
      LOG.error("The sweep of clients' state failed.", e);
    }
  }

  /**
   * Clients take two addresses with the same identity to be one server, and share state between
   * them.
   */
  private static Bytes identity(Bytes handleKey, String serverName) {
    HashFunction hmac = Hashing.hmacSha256(handleKey.toArray());
    return Bytes.utf8("pgnfs-" + hmac.hashString("server " + serverName, StandardCharsets.UTF_8));
  }
}
