package pgnfs.net;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import pgnfs.base.Throttle;

/**
 * TLS on one connection. Netty drives the engine, and this bounds the memory that a client can tie
 * up in it. Only the I/O thread uses it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more can be done if a close fails.
public final class TlsSession extends SslHandler {
  // A record's header has its type, its version and its length (RFC 8446 5.1 and 5.2).
  private static final int HEADER_BYTES = 5;
  private static final int FIRST_TYPE = 20;
  private static final int LAST_TYPE = 23;
  private static final int MAJOR_VERSION = 3;
  private static final int MAX_RECORD_BYTES = (16 << 10) + 256;

  private final TlsGuard guard = new TlsGuard();
  private final String client;
  private final Throttle log;
  private boolean isEstablished;
  private boolean hasClientCertificate;

  TlsSession(SSLEngine engine, InetSocketAddress peer, Throttle log) {
    super(engine);
    this.client = InetAddresses.toAddrString(peer.getAddress());
    this.log = log;
    // Connections closes a stalled handshake, by the same clock and rules as any other stall.
    setHandshakeTimeoutMillis(0);
    // Netty's own way to join reads keeps a buffer that has grown, and no claim would cover it.
    setCumulator(
        (allocator, kept, read) -> {
          try {
            return Unpooled.buffer(kept.readableBytes() + read.readableBytes())
                .writeBytes(kept)
                .writeBytes(read);
          } finally {
            kept.release();
            read.release();
          }
        });
  }

  /** Tells whether the handshake has ended well. Nothing is decrypted before that. */
  public boolean isEstablished() {
    return isEstablished;
  }

  /** Tells whether the client showed a valid certificate of a trusted authority. */
  public boolean hasClientCertificate() {
    return hasClientCertificate;
  }

  /** Tells whether the client has yet to finish the handshake or a record. */
  boolean isHalfway() {
    return !isEstablished || actualReadableBytes() > 0;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) throws Exception {
    context.pipeline().addBefore(context.name(), null, guard);
    super.handlerAdded(context);
    handshakeFuture()
        .addListener(
            handshake -> {
              if (handshake.isSuccess()) {
                establish(context);
              }
            });
    sslCloseFuture().addListener(end -> context.channel().close());
  }

  /** Refuses a record at its header, where Netty would first gather up to 64 KiB of it. */
  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws SSLException {
    int at = in.readerIndex();
    if (in.readableBytes() >= HEADER_BYTES
        && (in.getByte(at) < FIRST_TYPE
            || in.getByte(at) > LAST_TYPE
            || in.getByte(at + 1) != MAJOR_VERSION
            || in.getUnsignedShort(at + 3) > MAX_RECORD_BYTES)) {
      in.skipBytes(in.readableBytes());
      throw new SSLException("a record is too large, or is not TLS");
    }
    super.decode(context, in, out);
  }

  @Override
  public void flush(ChannelHandlerContext context) throws Exception {
    guard.isSendingReplies = true;
    try {
      super.flush(context);
    } finally {
      guard.isSendingReplies = false;
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (!isEstablished
        && Throwables.getCausalChain(failure).stream().anyMatch(SSLException.class::isInstance)) {
      String sentence =
          "The TLS handshake with %s failed: %s."
              .formatted(client, Throwables.getRootCause(failure).getMessage());
      log.warn(client, () -> new Throttle.Warning(sentence, Map.of("client", client)));
    }
    context.fireExceptionCaught(failure);
  }

  private void establish(ChannelHandlerContext context) {
    try {
      // A resumed session brings its certificate along unchecked.
      ((X509Certificate) engine().getSession().getPeerCertificates()[0]).checkValidity();
      hasClientCertificate = true;
      isEstablished = true;
    } catch (SSLPeerUnverifiedException e) {
      isEstablished = true;
    } catch (CertificateException e) {
      exceptionCaught(context, new SSLException("the client's certificate is no longer valid", e));
    }
  }
}
