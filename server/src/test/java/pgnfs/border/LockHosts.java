package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import pgnfs.base.Bytes;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.RpcSecurity;
import pgnfs.rpc.RpcServer;
import pgnfs.rpc.Task;
import pgnfs.wire.Op;
import pgnfs.xdr.XdrReader;

/** The portmapper and the lock manager of both machines, which take the server's messages. */
final class LockHosts implements AutoCloseable {
  static final int NLM = 100_021;
  private static final int PORTMAP = 100_000;

  private record Message(int procedure, Bytes arguments) {}

  private final BlockingQueue<Message> messages = new LinkedBlockingQueue<>();
  private final RpcServer home = listen(new InetSocketAddress(Site.HOME, 0));
  private final RpcServer guest = listen(new InetSocketAddress(Site.GUEST, port()));

  LockHosts() throws IOException {}

  int port() {
    return home.address().getPort();
  }

  /** Waits for the next message, which must be the given one, and returns its arguments. */
  XdrReader await(int procedure) throws InterruptedException {
    Message message = messages.take();
    assertThat(message.procedure()).isEqualTo(procedure);
    return new XdrReader(message.arguments());
  }

  @Override
  public void close() {
    home.close();
    guest.close();
  }

  private RpcServer listen(InetSocketAddress address) throws IOException {
    return new RpcServer(
        address,
        List.of(
            new Program(new RpcProgram.Id(PORTMAP, 2), message -> Op.xdr(port())),
            new Program(new RpcProgram.Id(NLM, 4), this::keep)),
        RpcLimits.ofThisProcess(RpcSecurity.NONE),
        Ticker.systemTicker());
  }

  private Bytes keep(Message message) {
    messages.add(message);
    return Bytes.EMPTY;
  }

  private record Program(Id id, Function<Message, Bytes> answer) implements RpcProgram {
    @Override
    public Task decode(RpcCall call, XdrReader in) {
      var message = new Message(call.procedure(), in.rest().compact());
      return new Task(
          Task.Mode.BLOCKING,
          Integer.BYTES,
          (out, mayBlock) -> out.writeFixed(answer.apply(message)));
    }
  }
}
