package pgnfs.rpc;

import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.glassfish.grizzly.Buffer;
import org.glassfish.grizzly.Connection;
import org.glassfish.grizzly.ConnectionProbe;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;

/** Counts what one connection carries. Any thread may read it. */
@SuppressWarnings("rawtypes") // Grizzly's interface has them.
final class Traffic extends ConnectionProbe.Adapter {
  private final CallObserver observer;
  private final AtomicLong calls = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong sent = new AtomicLong();
  private volatile @Nullable RpcProgram lastProgram;
  private volatile Bytes machine = Bytes.EMPTY;

  Traffic(CallObserver observer) {
    this.observer = observer;
  }

  @Override
  public void onReadEvent(Connection connection, Buffer data, int size) {
    if (size > 0) {
      received.addAndGet(size);
      observer.received(size);
    }
  }

  @Override
  public void onWriteEvent(Connection connection, Buffer data, long size) {
    noteSent(size);
  }

  void noteSent(long size) {
    if (size > 0) {
      sent.addAndGet(size);
      observer.sent(size);
    }
  }

  void noteCall(RpcCall call, RpcProgram program) {
    calls.incrementAndGet();
    lastProgram = program;
    if (machine.isEmpty() && call.credential() instanceof Credential.Sys sys) {
      machine = sys.machine().compact();
    }
  }

  long bytes() {
    return received.get() + sent.get();
  }

  Optional<Peer> toPeer(InetSocketAddress address) {
    return Optional.ofNullable(lastProgram)
        .map(
            program ->
                new Peer(address, program, machine, calls.get(), received.get(), sent.get()));
  }
}
