package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import pgnfs.base.Bytes;
import pgnfs.fs.Unavailable;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.RpcSecurity;
import pgnfs.rpc.RpcServer;
import pgnfs.rpc.Task;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** A client's portmapper, lock manager and status monitor, on one port. */
final class FakeHost implements AutoCloseable {
  /** How the host treats a grant. */
  enum Manner {
    ACCEPTS,
    REFUSES,
    /** Takes the call, and closes the connection. */
    SILENT,
    /** Its portmapper knows no program. */
    ABSENT
  }

  record Received(int program, int procedure, XdrReader arguments) {}

  final AtomicInteger lookups = new AtomicInteger();
  volatile Manner manner = Manner.ACCEPTS;

  private final BlockingQueue<Received> received = new LinkedBlockingQueue<>();
  private final RpcServer server;

  FakeHost() throws IOException {
    server =
        new RpcServer(
            new InetSocketAddress("127.0.0.1", 0),
            List.of(
                new Program(new RpcProgram.Id(100_000, 2), this::lookUp),
                new Program(new RpcProgram.Id(100_021, 4), this::receive),
                new Program(new RpcProgram.Id(100_024, 1), this::receive)),
            RpcLimits.ofThisProcess(RpcSecurity.NONE),
            Ticker.systemTicker());
  }

  int port() {
    return server.address().getPort();
  }

  /** Waits for the next call, which must be the given one, and returns its arguments. */
  XdrReader await(int program, int procedure) throws InterruptedException {
    Received call = received.take();
    assertThat(List.of(call.program(), call.procedure())).containsExactly(program, procedure);
    return call.arguments();
  }

  @Override
  public void close() {
    server.close();
  }

  private Bytes lookUp(RpcCall call, XdrReader in) {
    Bytes port = RpcClient.words(manner == Manner.ABSENT ? 0 : port());
    lookups.incrementAndGet();
    return port;
  }

  private Bytes receive(RpcCall call, XdrReader in) {
    Manner now = manner;
    received.add(new Received(call.program(), call.procedure(), new XdrReader(in.rest())));
    if (now == Manner.SILENT) {
      throw new Unavailable("the host is silent");
    }
    boolean isGrant = call.program() == 100_021 && call.procedure() == 5;
    return isGrant
        ? new XdrWriter()
            .writeOpaque(in.readOpaque())
            .writeInt(now == Manner.ACCEPTS ? 0 : 1)
            .toBytes()
        : Bytes.EMPTY;
  }

  private record Program(Id id, BiFunction<RpcCall, XdrReader, Bytes> answer)
      implements RpcProgram {
    @Override
    public Task decode(RpcCall call, XdrReader in) {
      return new Task(
          Task.Mode.BLOCKING, 2048, (out, mayBlock) -> out.writeFixed(answer.apply(call, in)));
    }
  }
}
