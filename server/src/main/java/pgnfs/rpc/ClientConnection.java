package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.glassfish.grizzly.nio.NIOConnection;
import org.glassfish.grizzly.nio.NIOTransport;
import org.glassfish.grizzly.nio.SelectorHandler;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrWriter;

/** The sending side of a connection, and its shares of memory. Safe for use by many threads. */
final class ClientConnection implements RpcConnection {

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
  private final Outbox outbox;
  private volatile Runnable roomListener = () -> {};
  private volatile Consumer<Bytes> replyReceiver = reply -> {};
  private volatile boolean awaitsInput;
  private volatile Origin origin;
  private volatile @Nullable TlsSession tunnel;

  /** Null once the connection cannot change to TLS. Only the I/O thread uses it. */
  private @Nullable TlsOffer tls;

  /** Null once it has been asked, or if it need not be. Only the I/O thread uses it. */
  private @Nullable LocalClients localClients;

  /** Only the I/O thread uses it. */
  private boolean isOriginKnown;

  ClientConnection(
      NIOConnection socket,
      Budget callBudget,
      Budget replyBudget,
      LocalClients localClients,
      @Nullable TlsOffer tls,
      CallObserver observer) {
    this.tls = tls;
    this.socket = socket;
    this.peer = (InetSocketAddress) socket.getPeerAddress();
    this.local = ((InetSocketAddress) socket.getLocalAddress()).getAddress();
    origin = Origin.of(peer, Origin.Channel.NONE);
    isOriginKnown = origin.isPrivileged();
    this.localClients = isOriginKnown ? null : localClients;
    Runnable wake = () -> onIoThread(roomListener);
    this.calls = callBudget.newShare(client(), wake);
    this.replies = replyBudget.newShare(client(), wake);
    traffic = new Traffic(observer);
    socket.getMonitoringConfig().addProbes(traffic);
    outbox = new Outbox(socket, traffic, this::onIoThread);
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
  public Origin origin() {
    return origin;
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
    unsent.incrementAndGet();
    Runnable sent =
        () -> {
          progress.incrementAndGet();
          unsent.decrementAndGet();
          done.run();
        };
    TlsSession encrypted = tunnel;
    if (encrypted == null) {
      outbox.send(record.toBuffers(), sent);
      return;
    }
    try {
      encrypted.send(record.toBuffers(), sent);
    } catch (SSLException e) {
      close();
      sent.run();
    }
  }

  /**
   * Tells whether {@link #origin} is known. If not, finds it out and then runs the listener of
   * {@link #onRoom}. A client that sends nothing costs no such search.
   */
  boolean establishOrigin() {
    if (localClients != null) {
      localClients.ask(
          (SocketChannel) socket.getChannel(),
          isTrusted ->
              onIoThread(
                  () -> {
                    origin = new Origin(client(), isTrusted, origin.channel());
                    isOriginKnown = true;
                    roomListener.run();
                  }));
      localClients = null;
    }
    return isOriginKnown;
  }

  boolean mayStartTls() {
    return tls != null && tunnel == null;
  }

  /**
   * Keeps a plain connection so. The reply to a plain call, which anybody on the way could have
   * made, must not reach the client under TLS.
   */
  void ruleOutTls() {
    if (tunnel == null) {
      tls = null;
    }
  }

  /** From now on, all that is sent and received is TLS. */
  void startTls() {
    tunnel = new TlsSession(requireNonNull(tls).newEngine(), outbox);
  }

  boolean isHalfwayInTls() {
    TlsSession encrypted = tunnel;
    return encrypted != null && encrypted.isHalfway();
  }

  /** Returns the input as RPC sees it, which without TLS is as it came. */
  ByteBuffer decrypt(ByteBuffer input) throws SSLException {
    TlsSession encrypted = tunnel;
    if (encrypted == null) {
      return input;
    }
    try {
      ByteBuffer plain = encrypted.decrypt(input);
      if (origin.channel() != encrypted.channel()) {
        origin = new Origin(client(), origin.isPrivileged(), encrypted.channel());
      }
      return plain;
    } catch (SSLException e) {
      if (encrypted.channel() == Origin.Channel.NONE) {
        requireNonNull(tls).handshakeFailed(client(), e);
      }
      throw e;
    }
  }

  InetAddress client() {
    return peer.getAddress();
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
}
