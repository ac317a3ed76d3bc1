package pgnfs.rpc;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.glassfish.grizzly.Buffer;
import org.glassfish.grizzly.EmptyCompletionHandler;
import org.glassfish.grizzly.WriteResult;
import org.glassfish.grizzly.memory.Buffers;
import org.glassfish.grizzly.memory.CompositeBuffer;
import org.glassfish.grizzly.memory.MemoryManager;
import org.glassfish.grizzly.nio.NIOConnection;
import org.glassfish.grizzly.nio.NIOTransport;
import org.glassfish.grizzly.nio.SelectorHandler;
import pgnfs.fs.Bytes;
import pgnfs.xdr.XdrWriter;

/** The sending side of a connection, and its shares of memory. Safe for use by many threads. */
final class ClientConnection implements RpcConnection {
  /**
   * Grizzly gives each thread that writes a direct buffer as large as its largest write. So that
   * the many workers keep small ones, larger messages are left to the I/O thread.
   */
  private static final int MAX_WORKER_WRITE_BYTES = 64 << 10;

  /**
   * So many bytes moved count as progress, so that a slow link is not taken for a stalled client.
   */
  private static final int PROGRESS_BYTES = 64 << 10;

  private final NIOConnection socket;
  private final InetSocketAddress peer;
  private final InetAddress local;
  private final Budget.Share calls;
  private final Budget.Share replies;
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private final AtomicInteger unsent = new AtomicInteger();
  private final AtomicInteger progress = new AtomicInteger();
  private final Traffic traffic;
  private volatile Runnable roomListener = () -> {};
  private volatile Consumer<Bytes> replyReceiver = reply -> {};
  private volatile boolean awaitsInput;

  ClientConnection(
      NIOConnection socket, Budget callBudget, Budget replyBudget, CallObserver observer) {
    this.socket = socket;
    this.peer = (InetSocketAddress) socket.getPeerAddress();
    this.local = ((InetSocketAddress) socket.getLocalAddress()).getAddress();
    Runnable wake = () -> onIoThread(roomListener);
    this.calls = callBudget.newShare(wake);
    this.replies = replyBudget.newShare(wake);
    traffic = new Traffic(observer);
    socket.getMonitoringConfig().addProbes(traffic);
  }

  @Override
  public InetAddress local() {
    return local;
  }

  @Override
  public InetSocketAddress peer() {
    return peer;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // One listener's failure must not stop the others.
  public void onClose(Runnable listener) {
    closed.thenRun(listener);
  }

  @Override
  public boolean send(Bytes message) {
    int claim = message.length() + RpcLimits.OVERHEAD_BYTES;
    if (!isOpen() || !replies.tryClaim(claim)) {
      return false;
    }
    write(newRecord().writeFixed(message), () -> replies.release(claim));
    return true;
  }

  @Override
  public void onReply(Consumer<Bytes> receiver) {
    replyReceiver = receiver;
  }

  @Override
  public void close() {
    socket.terminateSilently();
  }

  /** Starts a message for {@link #write}. */
  static XdrWriter newRecord() {
    var record = new XdrWriter();
    record.reserveInt();
    return record;
  }

  /** Sends a record, and runs {@code done} once the kernel has all of it or it cannot be sent. */
  void write(XdrWriter record, Runnable done) {
    record.patch(0, RecordAssembler.LAST_FRAGMENT | (record.position() - Integer.BYTES));
    Buffer buffer = gather(record.toBuffers());
    var completion = new Completion(done);
    unsent.incrementAndGet();
    if (record.position() <= MAX_WORKER_WRITE_BYTES || isIoThread()) {
      socket.write(buffer, completion);
    } else {
      onIoThread(() -> socket.write(buffer, completion));
    }
  }

  Traffic traffic() {
    return traffic;
  }

  Budget.Share calls() {
    return calls;
  }

  Budget.Share replies() {
    return replies;
  }

  /** Sets what runs, on the I/O thread, when a share that had no room may have some. */
  void onRoom(Runnable listener) {
    roomListener = listener;
  }

  void receiveReply(Bytes message) {
    replyReceiver.accept(message);
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  /** Tells the listeners that the socket has closed. They run on the I/O thread. */
  void notifyClosed() {
    onIoThread(() -> closed.complete(true));
  }

  void noteRecordReceived() {
    progress.incrementAndGet();
  }

  void setAwaitsInput(boolean value) {
    awaitsInput = value;
  }

  /** Returns a number that changes whenever a whole record, or many bytes, came in or went out. */
  int progress() {
    return progress.get() + (int) (traffic.bytes() / PROGRESS_BYTES);
  }

  /** Tells whether the client has yet to finish sending a call, or to take a reply. */
  boolean awaitsClient() {
    return awaitsInput || unsent.get() > 0;
  }

  /** Tells whether one of the connection's calls is queued or running. */
  boolean isBusy() {
    return replies.claims() > unsent.get();
  }

  boolean isInTheWay() {
    return calls.isInTheWay() || replies.isInTheWay();
  }

  private boolean isIoThread() {
    return Thread.currentThread().equals(socket.getSelectorRunner().getRunnerThread());
  }

  /** Runs the action later, even if this is the I/O thread. */
  private void onIoThread(Runnable action) {
    var transport = (NIOTransport) socket.getTransport();
    SelectorHandler.Task task =
        () -> {
          action.run();
          return true;
        };
    transport.getSelectorHandler().enque(socket.getSelectorRunner(), task, null);
  }

  private Buffer gather(List<ByteBuffer> pieces) {
    MemoryManager<?> memory = socket.getMemoryManager();
    if (pieces.size() == 1) {
      return Buffers.wrap(memory, pieces.get(0));
    }
    return CompositeBuffer.newBuffer(
        memory, pieces.stream().map(piece -> Buffers.wrap(memory, piece)).toArray(Buffer[]::new));
  }

  /** Ends one write, exactly once. */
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
        progress.incrementAndGet();
        unsent.decrementAndGet();
        done.run();
      }
    }
  }
}
