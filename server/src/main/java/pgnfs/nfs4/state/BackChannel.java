package pgnfs.nfs4.state;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.rpc.RpcConnection;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Calls a client back on one of its own connections (RFC 8881 2.10.3.1), through one slot. What is
 * sent is only ever a hint, which the client can do without, so a full queue drops it.
 */
public final class BackChannel {
  private static final int MAX_QUEUED = 256;
  private static final int MAX_AUTH_BYTES = 400;
  private static final int CB_COMPOUND = 1;
  private static final int CB_SEQUENCE = 11;

  /**
   * How to address the client.
   *
   * @param credential an encoded opaque_auth, or null if the client takes none that we can make
   */
  public record Target(int minorVersion, int program, @Nullable Bytes credential) {}

  /** The call that has the slot. */
  private record Sent(RpcConnection connection, int xid) {}

  private final Callbacks callbacks;
  private final SessionId session;
  private final int maxRequest;

  // Guarded by this. The head of the queue stays there until it is answered.
  private final Deque<Bytes> queue = new ArrayDeque<>();
  private Target target;
  private @Nullable RpcConnection connection;
  private @Nullable Sent sent;
  private int sequence = 1;

  BackChannel(Callbacks callbacks, SessionId session, Target target, int maxRequest) {
    this.callbacks = callbacks;
    this.session = session;
    this.target = target;
    this.maxRequest = maxRequest;
  }

  public synchronized void retarget(Target next) {
    target = next;
  }

  /** Moves to a connection. A call that was cut off goes again, and the slot makes that safe. */
  public synchronized void bind(RpcConnection next) {
    callbacks.listenTo(next);
    connection = next;
    if (sent != null && !sent.connection().equals(next)) {
      abandonCall(); // Its connection may be dead without our knowing.
    }
    sendNext();
  }

  /** Tells whether the client should bind another connection. */
  public synchronized boolean isDown() {
    return connection != null && !connection.isOpen();
  }

  /** Queues an encoded operation. Returns false if this channel cannot carry it. */
  synchronized boolean send(Bytes operation) {
    if (connection == null
        || target.credential() == null
        || queue.size() >= MAX_QUEUED
        || !callbacks.room().tryAcquire()) {
      return false;
    }
    queue.add(operation);
    sendNext();
    return true;
  }

  /** Tries again to send what found its connection too busy. */
  synchronized void sendNext() {
    while (sent == null && connection != null && connection.isOpen() && !queue.isEmpty()) {
      sent = new Sent(connection, callbacks.expect(connection, this::receive));
      Bytes call = encode(sent.xid(), queue.element());
      if (call.length() > maxRequest || target.credential() == null) {
        dequeue();
        abandonCall();
      } else if (!connection.send(call)) {
        abandonCall();
        return;
      }
    }
  }

  synchronized void close() {
    abandonCall();
    callbacks.room().release(queue.size());
    queue.clear();
    connection = null;
  }

  private void dequeue() {
    if (queue.poll() != null) {
      callbacks.room().release();
    }
  }

  private void abandonCall() {
    if (sent != null) {
      callbacks.forget(sent.connection(), sent.xid());
      sent = null;
    }
  }

  private synchronized void receive(XdrReader reply) {
    sent = null;
    dequeue();
    if (usedTheSlot(reply)) {
      sequence++;
    }
    sendNext();
  }

  private Bytes encode(int xid, Bytes operation) {
    var out = new XdrWriter();
    // The RPC header: a call, of RPC version 2, to version 1 of the program, with no verifier.
    out.writeInt(xid).writeInt(0).writeInt(2).writeInt(target.program()).writeInt(1);
    out.writeInt(CB_COMPOUND);
    out.writeFixed(Objects.requireNonNullElse(target.credential(), Bytes.EMPTY)).writeLong(0);
    // No tag, no callback identifier, and two operations.
    out.writeOpaque(Bytes.EMPTY).writeInt(target.minorVersion()).writeInt(0).writeInt(2);
    session.write(out.writeInt(CB_SEQUENCE));
    // Slot 0 of 1, no caching, and no referring calls.
    out.writeInt(sequence).writeInt(0).writeInt(0).writeBoolean(false).writeInt(0);
    return out.writeFixed(operation).toBytes();
  }

  /** Tells whether CB_SEQUENCE succeeded, whatever became of the operation after it. */
  private static boolean usedTheSlot(XdrReader in) {
    try {
      in.readInt(); // The message's type.
      if (in.readInt() != 0) {
        return false;
      }
      in.readInt(); // The verifier's flavor and body.
      in.readOpaque(MAX_AUTH_BYTES);
      if (in.readInt() != 0) {
        return false;
      }
      in.readInt(); // The COMPOUND's status and tag.
      in.readOpaque();
      return in.readInt() > 0 && in.readInt() == CB_SEQUENCE && in.readInt() == 0;
    } catch (XdrException e) {
      return false;
    }
  }
}
