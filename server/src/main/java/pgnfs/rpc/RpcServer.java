package pgnfs.rpc;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import pgnfs.base.Daemons;
import pgnfs.net.Limits;
import pgnfs.net.TcpServer;
import pgnfs.net.Workers;
import pgnfs.tls.Certificates;

/** Serves RPC programs on one TCP port. docs/architecture.md follows a call through it. */
public final class RpcServer implements AutoCloseable {
  private final Workers workers = new Workers(Limits.WORKERS, Daemons.named("rpc-worker-%d"));

  /** In the order of their arrival. Guarded by its own monitor. */
  private final Set<ClientConnection> clients = Collections.synchronizedSet(new LinkedHashSet<>());

  private final Dispatcher dispatcher;
  private final TcpServer transport;

  /** Serves AUTH_SYS and AUTH_NONE on plain TCP, and measures nothing. */
  public RpcServer(
      InetSocketAddress address, List<RpcProgram> programs, RpcLimits limits, Ticker ticker)
      throws IOException {
    this(address, programs, limits, ticker, RpcSecurity.NONE, CallObserver.NONE);
  }

  /**
   * Starts to serve, and tells the observer of every call.
   *
   * @throws java.net.BindException if the port is taken
   */
  public RpcServer(
      InetSocketAddress requested,
      List<RpcProgram> programs,
      RpcLimits limits,
      Ticker ticker,
      RpcSecurity security,
      CallObserver observer)
      throws IOException {
    dispatcher = new Dispatcher(workers, new DuplicateRequestCache(limits.cacheBytes(), ticker));
    var shared = new Intake.Shared(List.copyOf(programs), security.gss(), dispatcher, observer);
    Certificates certificates = security.certificates();
    transport =
        new TcpServer(
            requested,
            limits.ofTransport(),
            ticker,
            certificates == null ? null : certificates::newEngine,
            security.trustsLocalUser(),
            observer,
            connection -> {
              var client = new ClientConnection(connection);
              clients.add(client);
              connection.onClose(() -> clients.remove(client));
              return new Intake(client, connection, shared);
            });
  }

  public InetSocketAddress address() {
    return transport.address();
  }

  public List<Peer> peers() {
    return List.copyOf(clients).stream().flatMap(client -> client.toPeer().stream()).toList();
  }

  public List<RunningCall> runningCalls() {
    return dispatcher.running();
  }

  public void disconnectAll() {
    transport.disconnectAll();
  }

  /** Closes every connection. Calls that are running go on, but nobody gets their replies. */
  @Override
  public void close() {
    transport.close();
    workers.close();
  }
}
