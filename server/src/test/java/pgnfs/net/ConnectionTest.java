package pgnfs.net;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.RpcClient;

/**
 * What ends a connection, seen below RPC. The server stops reading at the first record, so it
 * cannot learn from a read that the client has gone.
 */
@Timeout(60)
class ConnectionTest {
  private static final Bytes RECORD = RpcClient.record(RpcClient.words(1));

  /** More than the kernel's buffers take. */
  private static final int HUGE = 32 << 20;

  private final Socket client = new Socket();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final AtomicInteger sent = new AtomicInteger();
  private final AtomicInteger ended = new AtomicInteger();
  private @Nullable TcpServer server;

  @AfterEach
  void stop() throws IOException {
    client.close();
    if (server != null) {
      server.close();
    }
  }

  @ParameterizedTest(name = "a record is queued: {0}")
  @ValueSource(booleans = {false, true})
  void failedWriteClosesTheSocketAndEndsEveryRecord(boolean isQueued) throws Exception {
    Connection connection = connect(RECORD, first -> send(first, isQueued ? HUGE : 1));
    assertThat(ended).hasValue(isQueued ? 0 : 1);

    client.setSoLinger(true, 0); // Closing then resets the connection.
    client.close();
    Eventually.await(
        "a write fails",
        () -> {
          send(connection, 1);
          return closed.getCount() == 0;
        });

    Eventually.await("every record has ended once", () -> ended.get() == sent.get());
  }

  /** Netty itself closes a socket only for an IOException. */
  @Test
  void writeThatFailsForLackOfMemoryClosesTheSocket() {
    var noMemory =
        new ChannelOutboundHandlerAdapter() {
          @Override
          public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            ReferenceCountUtil.release(message);
            promise.tryFailure(new OutOfMemoryError("no direct memory"));
          }
        };
    var traffic = new Traffic(new Traffic.Observer() {});
    var channel = new EmbeddedChannel(noMemory, traffic);

    ChannelFuture write = channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));

    assertThat(write.cause()).isInstanceOf(OutOfMemoryError.class);
    assertThat(channel.isOpen()).isFalse();
    assertThat(traffic.sentBytes()).isZero();
  }

  @Test
  void tlsStartsOnceEveryPlainReplyIsSent() throws Exception {
    Connection connection = connect(RECORD, first -> sendAndStartTls(first, 1));

    assertThat(connection.tls()).isNotNull();
    assertThat(connection.isOpen()).isTrue();
  }

  @Test
  void tlsWhilePlainRepliesAreUnsentClosesTheSocket() throws Exception {
    Connection connection = connect(RECORD, first -> sendAndStartTls(first, HUGE));

    assertThat(connection.tls()).isNull();
    closed.await();
    Eventually.await("the reply has ended", () -> ended.get() == 1);
    assertThat(client.getInputStream().readAllBytes().length).isLessThan(HUGE);
  }

  @Test
  void plainBytesAfterTheStartOfTlsCloseTheSocketThoughReadingStops() throws Exception {
    Connection connection = connect(Bytes.concat(List.of(RECORD, RECORD)), Connection::startTls);

    Eventually.await("the connection is closed", () -> !connection.isOpen());
  }

  private void send(Connection connection, int length) {
    sent.incrementAndGet();
    connection.send(List.of(ByteBuffer.allocate(length)), ended::incrementAndGet);
  }

  private void sendAndStartTls(Connection connection, int length) {
    send(connection, length);
    connection.startTls();
  }

  /** Sends the input, and returns the server's side once it has answered the first record. */
  private Connection connect(Bytes input, Consumer<Connection> answer) throws Exception {
    SSLEngine engine = SSLContext.getDefault().createSSLEngine();
    engine.setUseClientMode(false);
    var answered = new CompletableFuture<Connection>();
    server =
        new TcpServer(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            new Limits(1, HUGE, HUGE, HUGE),
            Ticker.systemTicker(),
            () -> engine,
            uid -> false,
            new Traffic.Observer() {},
            connection -> {
              connection.onClose(closed::countDown);
              return new OneRecord(connection, answer, answered);
            });
    client.connect(server.address());
    client.getOutputStream().write(input.toArray());
    return answered.get();
  }

  /** Answers one record, and takes no other. */
  private static final class OneRecord implements Receiver {
    private final Connection connection;
    private final Consumer<Connection> answer;
    private final CompletableFuture<Connection> answered;
    private boolean hasRecord;

    OneRecord(
        Connection connection,
        Consumer<Connection> answer,
        CompletableFuture<Connection> answered) {
      this.connection = connection;
      this.answer = answer;
      this.answered = answered;
    }

    @Override
    public void receive(Bytes record, int claim) {
      connection.calls().release(claim);
      hasRecord = true;
    }

    @Override
    public boolean proceed() {
      if (hasRecord && !answered.isDone()) {
        answer.accept(connection);
        answered.complete(connection);
      }
      return !hasRecord;
    }

    @Override
    public void discard() {}
  }
}
