package pgnfs.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Throttle;

/**
 * An accepted socket: its shares of memory, its sending side, and its change to TLS. The methods on
 * TLS are for its I/O thread, and the others for any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A close or a listener that fails stops no other.
public final class Connection {
  /** What the connections of one server share. */
  record Shared(
      Budget calls,
      Budget replies,
      LocalClients localClients,
      @Nullable Supplier<SSLEngine> tlsEngines,
      Throttle tlsLog,
      Traffic.Observer observer) {}

  private final NioSocketChannel channel;
  private final Shared shared;
  private final InetSocketAddress peer;
  private final InetAddress local;
  private final Budget.Share calls;
  private final Budget.Share replies;
  private final Traffic traffic;
  private final Outbox outbox;

  /** The place in the pipeline that is next to the socket, below TLS. */
  private final ChannelHandlerContext wire;

  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private volatile boolean isClosing;
  private volatile @Nullable TlsSession tls;

  /** Whether the client has yet to finish sending a call. */
  volatile boolean awaitsInput;

  /** What runs when it is worth trying to read again. Only the I/O thread uses it. */
  Runnable resume = () -> {};

  Connection(NioSocketChannel channel, Shared shared) {
    this.channel = channel;
    this.shared = shared;
    peer = channel.remoteAddress();
    local = channel.localAddress().getAddress();
    Runnable wake = () -> later(() -> resume.run());
    calls = shared.calls().newShare(peer.getAddress(), wake);
    replies = shared.replies().newShare(peer.getAddress(), wake);
    traffic = new Traffic(shared.observer());
    wire = channel.pipeline().addFirst(traffic).context(traffic);
    outbox = new Outbox(channel, socket(), traffic, this::later);
  }

  public InetSocketAddress peer() {
    return peer;
  }

  /** Returns the address that the client called. */
  public InetAddress local() {
    return local;
  }

  /** Returns its share of the memory for calls. */
  public Budget.Share calls() {
    return calls;
  }

  /** Returns its share of the memory for replies. */
  public Budget.Share replies() {
    return replies;
  }

  public Traffic traffic() {
    return traffic;
  }

  /**
   * Sends a record without waiting, and runs {@code done} once the kernel has all of it or it
   * cannot be sent. The caller holds a claim on {@link #replies} until then.
   *
   * @param parts the record with its mark, which must not change any more
   */
  public void send(List<ByteBuffer> parts, Runnable done) {
    try {
      if (!isClosing && !outbox.writeOrQueue(parts, tls == null, done)) {
        return;
      }
    } catch (IOException e) {
      close();
    }
    done.run();
  }

  public boolean isOpen() {
    return !isClosing && channel.isOpen();
  }

  /** Closes at once. TLS's closing alert is skipped, since a stalled client would hold that up. */
  public void close() {
    isClosing = true;
    later(wire::close);
  }

  /** Runs the listener, which must not wait, once the connection has closed; at once if it has. */
  public void onClose(Runnable listener) {
    closed.thenRun(listener);
  }

  /**
   * Finds out whether the client's socket belongs to a trusted user of this machine. The answer
   * comes on the I/O thread, and reading then resumes.
   */
  public void askWhetherTrusted(Consumer<Boolean> answer) {
    Consumer<Boolean> answerAndResume = answer.andThen(isTrusted -> resume.run());
    shared
        .localClients()
        .ask(socket(), isTrusted -> later(() -> answerAndResume.accept(isTrusted)));
  }

  public boolean canStartTls() {
    return shared.tlsEngines() != null && tls == null;
  }

  /** Makes all that is sent and received from now on TLS. */
  public void startTls() {
    if (outbox.queued() > 0) {
      close(); // The client has not taken its plain replies, and those must not be encrypted.
      return;
    }
    tls = new TlsSession(requireNonNull(shared.tlsEngines()).get(), peer, shared.tlsLog());
    channel.pipeline().addAfter(wire.name(), null, tls);
  }

  /** Returns null unless TLS has been started. */
  public @Nullable TlsSession tls() {
    return tls;
  }

  void notifyClosed() {
    closed.complete(true);
  }

  /** Tells whether the client has yet to finish sending a call, or to take a reply. */
  boolean awaitsClient() {
    return awaitsInput || outbox.queued() > 0;
  }

  /** Tells whether one of the connection's calls is queued or running. */
  boolean isBusy() {
    return replies.claims() > outbox.queued();
  }

  /** Tells whether another connection waits for memory that this one holds. */
  boolean isInTheWay() {
    return calls.isInTheWay() || replies.isInTheWay();
  }

  private SocketChannel socket() {
    return (SocketChannel) channel.unsafe().ch();
  }

  /** Queues the action for the I/O thread, even if this is that thread. */
  private void later(Runnable action) {
    try {
      channel.eventLoop().execute(action);
    } catch (RejectedExecutionException e) {
      // The server has stopped. That closed the socket, and its budgets are no longer used.
    }
  }
}
