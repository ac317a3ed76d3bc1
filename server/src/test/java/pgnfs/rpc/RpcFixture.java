package pgnfs.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

/** A server of {@link ProbeProgram} with small limits and a clock that tests move. */
@Timeout(120)
abstract class RpcFixture {
  static final int MIB = 1 << 20;
  static final RpcLimits LIMITS = new RpcLimits(100, 8 * MIB, 4 * MIB, MIB);

  final ProbeProgram program = new ProbeProgram(2);
  final AtomicLong nanos = new AtomicLong();

  /** How far the clock moves each time that it is read. */
  volatile Duration tick = Duration.ZERO;

  final Ticker ticker =
      new Ticker() {
        @Override
        public long read() {
          return nanos.addAndGet(tick.toNanos());
        }
      };

  private final List<RpcClient> clients = new ArrayList<>();
  private @Nullable RpcServer server;
  private RpcSecurity security = RpcSecurity.NONE;

  void start(RpcLimits limits) throws IOException {
    start(limits, RpcSecurity.NONE);
  }

  void start(RpcLimits limits, RpcSecurity offered) throws IOException {
    security = offered;
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    server =
        new RpcServer(
            address,
            List.of(program, new ProbeProgram(4)),
            limits,
            ticker,
            security,
            CallObserver.NONE);
  }

  RpcClient connect() throws IOException {
    return connectFrom("127.0.0.1");
  }

  RpcClient connectFrom(String address) throws IOException {
    if (server == null) {
      start(LIMITS);
    }
    var client = new RpcClient(server.address(), InetAddress.getByName(address));
    clients.add(client);
    return client;
  }

  @AfterEach
  void stop() throws IOException {
    program.gate.countDown();
    for (RpcClient client : clients) {
      client.close();
    }
    if (server != null) {
      server.close();
    }
    security.close();
  }

  static Bytes message(RpcClient client, int xid, int procedure, int... arguments) {
    return client.message(
        xid, ProbeProgram.NUMBER, 2, procedure, out -> out.writeFixed(RpcClient.words(arguments)));
  }

  static void assertEchoes(RpcClient client, int length) throws IOException {
    byte[] data = new byte[length];
    new Random(length).nextBytes(data);
    XdrReader echo =
        client.call(
            ProbeProgram.NUMBER, 2, ProbeProgram.ECHO, out -> out.writeOpaque(Bytes.wrap(data)));
    assertThat(echo.readOpaque().equals(Bytes.wrap(data))).as("the echo is the same").isTrue();
  }
}
