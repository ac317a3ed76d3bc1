package pgnfs.net;

import com.google.common.base.Throwables;
import com.google.common.base.Ticker;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.base.Throttle;

/** Accepts connections on one port, and serves them with one I/O thread for each core. */
public final class TcpServer implements AutoCloseable {
  /** Every client reconnects at once after a restart. */
  private static final int ACCEPT_BACKLOG = 4096;

  private static final long STOP_SECONDS = 5;
  private static final long SWEEP_MILLIS = 500;

  private final EventLoopGroup ioThreads =
      new MultiThreadIoEventLoopGroup(
          Runtime.getRuntime().availableProcessors(),
          new DefaultThreadFactory("rpc-io", true),
          NioIoHandler.newFactory());
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("rpc-sweeper"));
  private final Connections connections;
  private final LocalClients localClients;
  private final Channel listener;
  private final InetSocketAddress address;

  /**
   * Starts to serve.
   *
   * @param tlsEngines null to offer no TLS
   * @param trustsLocalUser judges a uid for {@link Connection#askWhetherTrusted}
   * @param receivers makes the receiver of each new connection
   * @throws java.net.BindException if the port is taken
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The sweep ends with its executor.
  public TcpServer(
      InetSocketAddress requested,
      Limits limits,
      Ticker ticker,
      @Nullable Supplier<SSLEngine> tlsEngines,
      IntPredicate trustsLocalUser,
      Traffic.Observer observer,
      Function<Connection, Receiver> receivers)
      throws IOException {
    connections = new Connections(limits.connections(), ticker);
    localClients = new LocalClients(SocketTable.OURS, trustsLocalUser, ticker);
    var tlsLog = new Throttle(LoggerFactory.getLogger(TlsSession.class), ticker);
    var shared =
        new Connection.Shared(
            new Budget(limits), new Budget(limits), localClients, tlsEngines, tlsLog, observer);
    ChannelFuture bound =
        new ServerBootstrap()
            .group(ioThreads)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_BACKLOG, ACCEPT_BACKLOG)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childOption(ChannelOption.TCP_NODELAY, true)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(
                new ChannelInitializer<NioSocketChannel>() {
                  @Override
                  protected void initChannel(NioSocketChannel channel) {
                    var connection = new Connection(channel, shared);
                    Receiver receiver = receivers.apply(connection);
                    var reader =
                        new RecordReader(channel, connection, receiver, limits.recordBytes());
                    channel.pipeline().addLast(reader);
                    if (!connections.admit(connection)) {
                      connection.close();
                    }
                  }
                })
            .bind(requested)
            .awaitUninterruptibly();
    listener = bound.channel();
    if (!bound.isSuccess()) {
      close();
      Throwables.throwIfInstanceOf(bound.cause(), IOException.class);
      throw new IOException(bound.cause());
    }
    int port = ((InetSocketAddress) listener.localAddress()).getPort();
    address = new InetSocketAddress(requested.getAddress(), port);
    sweeper.scheduleWithFixedDelay(
        connections::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Tells whether a uid is root's, or the one that this process runs as. */
  public static boolean isRootOrSelf(int uid) {
    return SocketTable.OURS.isRootOrSelf(uid);
  }

  public InetSocketAddress address() {
    return address;
  }

  public void disconnectAll() {
    connections.closeAll();
  }

  /** Closes the port and every connection. */
  @Override
  public void close() {
    sweeper.shutdownNow();
    // An event loop that is told to stop while it is busy may end without closing its channels.
    listener.close().awaitUninterruptibly(STOP_SECONDS, TimeUnit.SECONDS);
    connections.closeAll();
    // A socket that is registered with a selector stays open until that selector's thread ends.
    if (!ioThreads
        .shutdownGracefully(0, STOP_SECONDS, TimeUnit.SECONDS)
        .awaitUninterruptibly(STOP_SECONDS, TimeUnit.SECONDS)) {
      LoggerFactory.getLogger(TcpServer.class).warn("The port may stay in use for a while.");
    }
    localClients.close();
  }
}
