package pgnfs.rpc;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.glassfish.grizzly.nio.transport.TCPNIOTransport;
import org.glassfish.grizzly.nio.transport.TCPNIOTransportBuilder;
import org.glassfish.grizzly.strategies.SameThreadIOStrategy;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.tls.Certificates;

/**
 * Serves RPC programs on one TCP port. docs/protocols.md explains the stages that a call passes.
 */
public final class RpcServer implements AutoCloseable {
  /** Every client reconnects at once after a restart. */
  private static final int ACCEPT_BACKLOG = 4096;

  private static final Duration SELECTOR_END_WAIT = Duration.ofSeconds(5);
  private static final long SWEEP_MILLIS = 500;

  private final TCPNIOTransport transport;
  private final Workers workers;
  private final Connections connections;
  private final LocalClients localClients;
  private final ScheduledExecutorService sweeper;
  private final InetSocketAddress address;

  /**
   * Starts to serve.
   *
   * @throws java.net.BindException if the port is taken
   */
  public static RpcServer start(
      InetSocketAddress address, List<RpcProgram> programs, RpcLimits limits, Ticker ticker)
      throws IOException {
    return start(address, programs, limits, ticker, RpcSecurity.NONE, CallObserver.NONE);
  }

  /** Starts to serve, and tells the observer of every call. */
  public static RpcServer start(
      InetSocketAddress address,
      List<RpcProgram> programs,
      RpcLimits limits,
      Ticker ticker,
      RpcSecurity security,
      CallObserver observer)
      throws IOException {
    return new RpcServer(address, programs, limits, ticker, security, observer);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The sweep ends with its executor.
  private RpcServer(
      InetSocketAddress requested,
      List<RpcProgram> programs,
      RpcLimits limits,
      Ticker ticker,
      RpcSecurity security,
      CallObserver observer)
      throws IOException {
    workers = new Workers(RpcLimits.WORKERS, Daemons.named("rpc-worker-%d"));
    connections = new Connections(limits.connections(), ticker);
    localClients = new LocalClients(SocketTable.OURS, security.trustsLocalUser(), ticker);
    var duplicates = new DuplicateRequestCache(limits.cacheBytes(), ticker);
    var authentication = new Authentication(security.kerberos(), limits.cacheBytes(), ticker);
    var dispatcher = new Dispatcher(programs, authentication, workers, duplicates, observer);
    Certificates certificates = security.certificates();
    TlsOffer tls = certificates == null ? null : new TlsOffer(certificates, ticker);
    transport =
        TCPNIOTransportBuilder.newInstance()
            .setName("rpc-io")
            .setIOStrategy(SameThreadIOStrategy.getInstance())
            .setSelectorRunnersCount(Runtime.getRuntime().availableProcessors())
            .setTcpNoDelay(true)
            .setKeepAlive(true)
            .setReuseAddress(true)
            .setProcessor(RpcChain.build(limits, connections, localClients, tls, dispatcher))
            .build();
    var bound = (InetSocketAddress) transport.bind(requested, ACCEPT_BACKLOG).getLocalAddress();
    address = new InetSocketAddress(requested.getAddress(), bound.getPort());
    transport.start();
    sweeper = Executors.newSingleThreadScheduledExecutor(Daemons.named("rpc-sweeper"));
    sweeper.scheduleWithFixedDelay(
        connections::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
  }

  public InetSocketAddress address() {
    return address;
  }

  public List<Peer> peers() {
    return connections.peers();
  }

  public void disconnectAll() {
    connections.closeAll();
  }

  /** Closes every connection. Calls that are running go on, but nobody gets their replies. */
  @Override
  public void close() {
    sweeper.shutdownNow();
    localClients.close();
    ExecutorService selectors = transport.getKernelThreadPool();
    try {
      transport.shutdownNow();
      // A socket that is registered with a selector stays open until that selector's thread ends.
      if (selectors != null
          && !Uninterruptibles.awaitTerminationUninterruptibly(selectors, SELECTOR_END_WAIT)) {
        LoggerFactory.getLogger(RpcServer.class).warn("The port may stay in use for a while.");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      workers.close();
    }
  }
}
