package pgnfs.rpc;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.net.Connection;
import pgnfs.net.Limits;
import pgnfs.net.TlsSession;
import pgnfs.net.Traffic;
import pgnfs.xdr.XdrWriter;

/** What RPC knows of a connection: where its calls come from, and what it has called. */
final class ClientConnection implements RpcConnection {
  private final Connection transport;
  private final AtomicLong calls = new AtomicLong();
  private volatile Consumer<Bytes> replyReceiver = reply -> {};
  private volatile Origin origin;
  private volatile @Nullable RpcProgram lastProgram;
  private volatile Bytes machine = Bytes.EMPTY;
  private final AtomicLong lastArrival = new AtomicLong();

  // Only the I/O thread uses these.
  private boolean hasAskedForOrigin;
  private boolean isOriginKnown;

  ClientConnection(Connection transport) {
    this.transport = transport;
    origin = Origin.of(transport.peer(), Origin.Channel.NONE);
    isOriginKnown = origin.isPrivileged();
  }

  @Override
  public InetAddress local() {
    return transport.local();
  }

  @Override
  public InetSocketAddress peer() {
    return transport.peer();
  }

  @Override
  public Origin origin() {
    return origin;
  }

  @Override
  public boolean send(Bytes message) {
    int claim = message.length() + Limits.OVERHEAD_BYTES;
    if (!isOpen() || !transport.replies().tryClaim(claim)) {
      return false;
    }
    XdrWriter record = Messages.endRecord(Messages.newRecord().writeFixed(message));
    transport.send(record.toBuffers(), () -> transport.replies().release(claim));
    return true;
  }

  @Override
  public void onReply(Consumer<Bytes> receiver) {
    replyReceiver = receiver;
  }

  @Override
  public boolean isOpen() {
    return transport.isOpen();
  }

  @Override
  public void close() {
    transport.close();
  }

  void receiveReply(Bytes message) {
    replyReceiver.accept(message);
  }

  /**
   * Brings {@link #origin} up to date, or returns false while the user of the client's socket is
   * being looked up. That starts only here, so a client that sends nothing costs no such search.
   */
  boolean establishOrigin() {
    if (!isOriginKnown && !hasAskedForOrigin) {
      hasAskedForOrigin = true;
      transport.askWhetherTrusted(
          isTrusted -> {
            origin = new Origin(origin.address(), isTrusted, origin.channel());
            isOriginKnown = true;
          });
    }
    TlsSession tls = transport.tls();
    if (origin.channel() == Origin.Channel.NONE && tls != null && tls.isEstablished()) {
      var channel = tls.hasClientCertificate() ? Origin.Channel.MTLS : Origin.Channel.TLS;
      origin = new Origin(origin.address(), origin.isPrivileged(), channel);
    }
    return isOriginKnown;
  }

  void noteCall(RpcCall call, RpcProgram program) {
    calls.incrementAndGet();
    lastProgram = program;
    if (machine.isEmpty() && call.credential() instanceof Credential.Sys sys) {
      machine = sys.machine().compact();
    }
  }

  void noteArrival(long time) {
    lastArrival.lazySet(time);
  }

  /** Describes the connection, unless it has closed or has carried no call yet. */
  Optional<Peer> toPeer() {
    RpcProgram program = lastProgram;
    Traffic traffic = transport.traffic();
    return program == null || !isOpen()
        ? Optional.empty()
        : Optional.of(
            new Peer(
                peer(),
                program,
                machine,
                calls.get(),
                traffic.receivedBytes(),
                traffic.sentBytes(),
                lastArrival.get()));
  }
}
