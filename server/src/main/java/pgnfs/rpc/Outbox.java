package pgnfs.rpc;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.glassfish.grizzly.Buffer;
import org.glassfish.grizzly.EmptyCompletionHandler;
import org.glassfish.grizzly.WriteResult;
import org.glassfish.grizzly.memory.Buffers;
import org.glassfish.grizzly.memory.CompositeBuffer;
import org.glassfish.grizzly.memory.MemoryManager;
import org.glassfish.grizzly.nio.NIOConnection;

/**
 * Sends one connection's messages in order, from any thread and without waiting.
 *
 * <p>What the socket takes at once is written by the caller, which saves Grizzly's filters and
 * bookkeeping. The rest is left to Grizzly's queue, on the I/O thread, since that gives each thread
 * that uses it a large buffer.
 */
final class Outbox {
  /** An I/O thread writes the largest reply at once, so that its client is woken once. */
  private static final ThreadLocal<ByteBuffer> IO_SLICE =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(RpcLimits.MAX_RECORD_BYTES));

  /** Workers are many, so theirs is small. */
  private static final ThreadLocal<ByteBuffer> WORKER_SLICE =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(128 << 10));

  private final NIOConnection socket;
  private final Traffic traffic;
  private final Executor ioThread;

  /** The messages that Grizzly has, or is about to get. Only the monitor's holder raises it. */
  private final AtomicInteger queued = new AtomicInteger();

  /**
   * The writes that Grizzly is about to get. They need a queue of their own: it runs the tasks that
   * the I/O thread gave it before those of other threads, which would cut into a message.
   */
  private final Queue<Runnable> handOvers = new ConcurrentLinkedQueue<>();

  Outbox(NIOConnection socket, Traffic traffic, Executor ioThread) {
    this.socket = socket;
    this.traffic = traffic;
    this.ioThread = ioThread;
  }

  /**
   * Takes over the pieces, and runs {@code done} once the kernel has them all or they cannot be
   * sent.
   */
  void send(List<ByteBuffer> pieces, Runnable done) {
    try {
      if (!writeOrQueue(pieces, done)) {
        return;
      }
    } catch (IOException e) {
      socket.terminateSilently();
    }
    done.run();
  }

  /** Returns true if all was written. */
  private synchronized boolean writeOrQueue(List<ByteBuffer> pieces, Runnable done)
      throws IOException {
    List<ByteBuffer> rest = queued.get() == 0 ? write(pieces) : pieces;
    if (!rest.isEmpty()) {
      queued.incrementAndGet();
      handOvers.add(() -> socket.write(gather(rest), new Completion(done)));
      ioThread.execute(() -> handOvers.remove().run());
    }
    return rest.isEmpty();
  }

  /** Writes until the socket is full, and returns what is left. */
  private List<ByteBuffer> write(List<ByteBuffer> pieces) throws IOException {
    boolean isIoThread =
        Thread.currentThread().equals(socket.getSelectorRunner().getRunnerThread());
    ByteBuffer slice = (isIoThread ? IO_SLICE : WORKER_SLICE).get();
    int next = 0;
    while (next < pieces.size()) {
      fill(slice.clear(), pieces.subList(next, pieces.size()));
      int sent = ((SocketChannel) socket.getChannel()).write(slice.flip());
      traffic.noteSent(sent);
      for (; next < pieces.size() && sent >= pieces.get(next).remaining(); next++) {
        sent -= pieces.get(next).remaining();
      }
      if (sent > 0) {
        pieces.get(next).position(pieces.get(next).position() + sent);
      }
      if (slice.hasRemaining()) {
        break;
      }
    }
    return pieces.subList(next, pieces.size());
  }

  private static void fill(ByteBuffer slice, List<ByteBuffer> pieces) {
    for (int i = 0; i < pieces.size() && slice.hasRemaining(); i++) {
      ByteBuffer piece = pieces.get(i);
      int count = Math.min(slice.remaining(), piece.remaining());
      slice
          .put(slice.position(), piece, piece.position(), count)
          .position(slice.position() + count);
    }
  }

  private Buffer gather(List<ByteBuffer> pieces) {
    MemoryManager<?> memory = socket.getMemoryManager();
    return CompositeBuffer.newBuffer(
        memory,
        pieces.stream().map(piece -> Buffers.wrap(memory, piece.slice())).toArray(Buffer[]::new));
  }

  /** Ends one queued write, exactly once. */
  private final class Completion
      extends EmptyCompletionHandler<WriteResult<Buffer, SocketAddress>> {
    private final AtomicBoolean ended = new AtomicBoolean();
    private final Runnable done;

    Completion(Runnable done) {
      this.done = done;
    }

    @Override
    public void completed(WriteResult<Buffer, SocketAddress> result) {
      end();
    }

    @Override
    public void failed(Throwable cause) {
      end();
    }

    private void end() {
      if (!ended.getAndSet(true)) {
        queued.decrementAndGet();
        done.run();
      }
    }
  }
}
