package pgnfs.csi.rpc;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Futures;
import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.TimeUnit;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;

/** Serves the identity and one other service on a socket. A call may block its thread. */
public final class Plugin implements AutoCloseable {
  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(1, Daemons.named("csi-io-%d"), NioIoHandler.newFactory());
  private final Server server;

  /** Starts to listen, in place of any socket that an earlier process has left there. */
  public Plugin(Path socket, BindableService service) {
    server =
        NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(socket))
            .channelType(NioServerDomainSocketChannel.class)
            .withChildOption(ChannelOption.SO_KEEPALIVE, null)
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .addService(new IdentityService())
            .addService(service)
            .build();
    try {
      if (Files.exists(socket)
          && Files.readAttributes(socket, BasicFileAttributes.class).isOther()) {
        Files.delete(socket);
      }
      server.start();
    } catch (IOException e) {
      close();
      throw new UserError(
          "Cannot listen on %s (%s).".formatted(socket, Throwables.getRootCause(e).getMessage()));
    }
  }

  public void awaitEnd() throws InterruptedException {
    server.awaitTermination();
  }

  /** Breaks off the calls under way, which their callers then repeat. */
  @Override
  public void close() {
    server.shutdownNow();
    Futures.getUnchecked(loop.shutdownGracefully(0, 1, TimeUnit.SECONDS));
  }
}
