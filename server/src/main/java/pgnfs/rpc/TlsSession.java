package pgnfs.rpc;

import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import pgnfs.access.identity.Origin;
import pgnfs.tls.KeyLimit;

/**
 * TLS on one connection. The I/O thread decrypts, and any thread encrypts. Records must reach the
 * socket in the order of their encryption, so both steps happen under this object's monitor.
 */
final class TlsSession {
  /** Holds the largest record of TLS, encrypted or not. */
  private static final int RECORD_BYTES = 18 << 10;

  private static final ThreadLocal<ByteBuffer> RECORD =
      ThreadLocal.withInitial(() -> ByteBuffer.allocate(RECORD_BYTES));

  /** For one read of the socket, the rest of the read before, and the room that the engine asks. */
  private static final ThreadLocal<ByteBuffer> DECRYPTED =
      ThreadLocal.withInitial(
          () -> ByteBuffer.allocate(RpcChain.MAX_READ_BYTES + 2 * RECORD_BYTES));

  private final SSLEngine engine;
  private final KeyLimit keyLimit = new KeyLimit();
  private final Outbox outbox;

  /** A client can ask for new keys without end, and not read the answers. */
  private final Semaphore ownMessages = new Semaphore(4);

  // Only the I/O thread uses these.
  private ByteBuffer partial = ByteBuffer.allocate(0);
  private Origin.Channel channel = Origin.Channel.NONE;

  TlsSession(SSLEngine engine, Outbox outbox) {
    this.engine = engine;
    this.outbox = outbox;
  }

  /** Returns NONE until the handshake has ended. Nothing is decrypted before that. */
  Origin.Channel channel() {
    return channel;
  }

  /** Tells whether the client has yet to finish the handshake or a record. */
  boolean isHalfway() {
    return channel == Origin.Channel.NONE || partial.hasRemaining();
  }

  /** Takes all of the input. What it returns is valid until this thread decrypts again. */
  ByteBuffer decrypt(ByteBuffer input) throws SSLException {
    keyLimit.receive(input.remaining());
    ByteBuffer source = partial.hasRemaining() ? join(partial, input) : input;
    ByteBuffer plain = DECRYPTED.get().clear();
    try {
      while (source.hasRemaining() && unwrap(source, plain)) {
        advanceHandshake();
      }
    } catch (SSLException e) {
      sendAlert(e);
      throw e;
    }
    partial = ByteBuffer.allocate(source.remaining()).put(source).flip();
    return plain.flip();
  }

  /** Like {@link Outbox#send}. It runs {@code done} only if it does not throw. */
  synchronized void send(List<ByteBuffer> pieces, Runnable done) throws SSLException {
    ByteBuffer[] source = pieces.toArray(ByteBuffer[]::new);
    List<ByteBuffer> records = new ArrayList<>();
    while (source[source.length - 1].hasRemaining()) {
      ByteBuffer record = wrap(source);
      if (!record.hasRemaining()) {
        throw new SSLException("the connection takes no more data");
      }
      keyLimit.send(record.remaining());
      records.add(record);
    }
    outbox.send(records, done);
  }

  /** Returns false if the source has only a part of a record left. */
  private boolean unwrap(ByteBuffer source, ByteBuffer plain) throws SSLException {
    SSLEngineResult result = engine.unwrap(source, plain);
    if (result.getHandshakeStatus() == HandshakeStatus.FINISHED) {
      noteFinished();
    }
    return switch (result.getStatus()) {
      case OK -> {
        // The handshake has gone as far as it can, so another round would take nothing either.
        if (result.bytesConsumed() == 0) {
          throw new SSLException("the handshake is stuck");
        }
        yield true;
      }
      case BUFFER_UNDERFLOW -> false;
      case BUFFER_OVERFLOW -> throw new SSLException("a record is too large");
      case CLOSED -> throw new SSLException("the client ended TLS");
    };
  }

  /** A task only computes, for about as long as a large READ takes, so it runs here. */
  private void advanceHandshake() throws SSLException {
    for (Runnable task = engine.getDelegatedTask();
        task != null;
        task = engine.getDelegatedTask()) {
      task.run();
    }
    if (engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
      sendOwnRecords();
    }
  }

  private synchronized void sendOwnRecords() throws SSLException {
    List<ByteBuffer> records = new ArrayList<>();
    for (ByteBuffer record = wrap(); record.hasRemaining(); record = wrap()) {
      records.add(record);
    }
    if (!ownMessages.tryAcquire()) {
      throw new SSLException("the client does not read");
    }
    outbox.send(records, ownMessages::release);
  }

  /** Tells the client why, if the engine has a word on it. */
  private void sendAlert(SSLException failure) {
    try {
      engine.closeOutbound();
      sendOwnRecords();
    } catch (SSLException e) {
      failure.addSuppressed(e);
    }
  }

  private ByteBuffer wrap(ByteBuffer... source) throws SSLException {
    ByteBuffer record = RECORD.get().clear();
    SSLEngineResult result = engine.wrap(source, record);
    if (result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW) {
      // Java asks for more room once it has seen a record beyond the size that TLS allows.
      throw new SSLException("a record is too large");
    }
    // Only the I/O thread encrypts before there is a channel.
    if (result.getHandshakeStatus() == HandshakeStatus.FINISHED) {
      noteFinished();
    }
    return ByteBuffer.allocate(record.position()).put(record.flip()).flip();
  }

  private void noteFinished() throws SSLException {
    if (channel == Origin.Channel.NONE) {
      try {
        // A resumed session brings its certificate along unchecked.
        ((X509Certificate) engine.getSession().getPeerCertificates()[0]).checkValidity();
        channel = Origin.Channel.MTLS;
      } catch (SSLPeerUnverifiedException e) {
        channel = Origin.Channel.TLS;
      } catch (CertificateException e) {
        throw new SSLException("the client's certificate is no longer valid", e);
      }
    }
  }

  private static ByteBuffer join(ByteBuffer first, ByteBuffer second) {
    return ByteBuffer.allocate(first.remaining() + second.remaining())
        .put(first)
        .put(second)
        .flip();
  }
}
