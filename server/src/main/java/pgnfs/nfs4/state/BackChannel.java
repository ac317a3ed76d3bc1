package pgnfs.nfs4.state;

import java.time.Duration;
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
 * Calls a client back on one of its own connections (RFC 8881 2.10.3.1), through one slot.
 *
 * <p>A call stays queued, across connections, until it is answered or the session ends. If its
 * connection closes or stays silent, the channel is down. SEQUENCE tells the client so, and the
 * call goes again on the connection that the client then binds.
 */
public final class BackChannel {
  /** A client answers a callback from memory, so this is ample. */
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final int MAX_HINTS = 256;
  private static final int MAX_AUTH_BYTES = 400;
  private static final int CB_COMPOUND = 1;
  private static final int CB_SEQUENCE = 11;

  /**
   * How to address the client.
   *
   * @param credential an encoded opaque_auth, or null if the client takes none that we can make
   */
  public record Target(int minorVersion, int program, @Nullable Bytes credential) {}

  /** The transmission that has the slot. */
  private record Sent(RpcConnection connection, int xid, long time) {}

  private final Callbacks callbacks;
  private final SessionId session;
  private final int maxRequest;

  // Guarded by this.
  private final Deque<Callback> queue = new ArrayDeque<>();
  private Target target;
  private @Nullable RpcConnection connection;

  /** The call that the client may have seen under the slot's sequence number. */
  private @Nullable Callback current;

  private @Nullable Sent sent;
  private int sequence = 1;
  private int hints;

  /** Whether the client refused the last call as a whole, and so would refuse a recall too. */
  private boolean isRefused;

  BackChannel(Callbacks callbacks, SessionId session, Target target, int maxRequest) {
    this.callbacks = callbacks;
    this.session = session;
    this.target = target;
    this.maxRequest = maxRequest;
  }

  public synchronized void retarget(Target next) {
    target = next;
    isRefused = false;
  }

  /** Moves to a connection. A call that was cut off goes again, and the slot makes that safe. */
  public synchronized void bind(RpcConnection next) {
    callbacks.listenTo(next);
    // The old connection may be dead without our knowing.
    if (sent != null && (!sent.connection().equals(next) || isDown())) {
      abandonTransmission();
    }
    connection = next;
    sendNext();
  }

  /** Tells whether the client should bind another connection. */
  synchronized boolean isDown() {
    return connection != null
        && (!connection.isOpen()
            || (sent != null && callbacks.now() - sent.time() > TIMEOUT.toNanos()));
  }

  /** Tells whether a call can be expected to arrive. */
  synchronized boolean works() {
    return isAddressable() && !isDown() && !isRefused;
  }

  synchronized boolean isAddressable() {
    return connection != null && target.credential() != null;
  }

  /** Tells whether a call waits only for its turn. */
  synchronized boolean isBehindOthers(Callback call) {
    return works() && !call.isSettled() && !call.equals(current);
  }

  /**
   * Queues a call. Hints are limited here, and the others by their senders.
   *
   * @return false if this channel cannot carry it
   */
  synchronized boolean send(Callback call) {
    if (!isAddressable()) {
      return false;
    }
    if (call.isHint()) {
      if (hints >= MAX_HINTS || !callbacks.room().tryAcquire()) {
        return false;
      }
      hints++;
    }
    queue.add(call);
    sendNext();
    return true;
  }

  /** Drops the calls that were given up, and tries again to send what found its connection busy. */
  synchronized void sweep() {
    queue.removeIf(Callback::isSettled);
    sendNext();
  }

  synchronized void close() {
    abandonTransmission();
    finish(null);
    while (!queue.isEmpty()) {
      current = queue.remove();
      finish(null);
    }
    connection = null;
  }

  private void sendNext() {
    while (sent == null && connection != null && connection.isOpen()) {
      while (current == null && !queue.isEmpty()) {
        Callback next = queue.remove();
        current = next.isSettled() ? null : next;
      }
      if (current == null) {
        return;
      }
      sent = new Sent(connection, callbacks.expect(connection, this::receive), callbacks.now());
      Bytes message = encode(sent.xid(), current);
      if (message.length() > maxRequest || target.credential() == null) {
        abandonTransmission();
        isRefused |= !current.isHint();
        finish(null);
      } else if (!connection.send(message)) {
        abandonTransmission();
        return;
      }
    }
  }

  private void finish(@Nullable Bytes results) {
    if (current != null) {
      if (current.isHint()) {
        hints--;
        callbacks.room().release();
      }
      current.settle(results);
      current = null;
    }
  }

  private void abandonTransmission() {
    if (sent != null) {
      callbacks.forget(sent.connection(), sent.xid());
      sent = null;
    }
  }

  private synchronized void receive(int xid, XdrReader reply) {
    if (sent == null || sent.xid() != xid) {
      return;
    }
    sent = null;
    Bytes results = null;
    try {
      results = readResults(reply);
    } catch (XdrException e) {
      isRefused = true;
    }
    finish(results);
    sendNext();
  }

  private Bytes encode(int xid, Callback call) {
    var out = new XdrWriter();
    // The RPC header: a call, of RPC version 2, to version 1 of the program, with no verifier.
    out.writeInt(xid).writeInt(0).writeInt(2).writeInt(target.program()).writeInt(1);
    out.writeInt(CB_COMPOUND);
    out.writeFixed(Objects.requireNonNullElse(target.credential(), Bytes.EMPTY)).writeLong(0);
    // No tag, no callback identifier, and two operations.
    out.writeOpaque(Bytes.EMPTY).writeInt(target.minorVersion()).writeInt(0).writeInt(2);
    session.write(out.writeInt(CB_SEQUENCE));
    // Slot 0 of 1, and no caching.
    out.writeInt(sequence).writeInt(0).writeInt(0).writeBoolean(false);
    Callback.Cause cause = call.cause();
    if (cause == null) {
      out.writeInt(0);
    } else {
      cause.session().write(out.writeInt(1));
      out.writeInt(1).writeInt(cause.sequence()).writeInt(cause.slot());
    }
    return out.writeFixed(call.operation()).toBytes();
  }

  /** Notes what became of the slot, and returns the operation's results if it succeeded. */
  private @Nullable Bytes readResults(XdrReader in) {
    in.readInt(); // The message's type.
    in.readAtMost(0); // It was accepted.
    in.readInt(); // The verifier's flavor and body.
    in.readOpaque(MAX_AUTH_BYTES);
    in.readAtMost(0); // It was run.
    int overall = in.readInt();
    in.readOpaque(); // The tag.
    int status = in.readInt() > 0 && in.readInt() == CB_SEQUENCE ? in.readInt() : overall;
    boolean hasUsedSlot = status == Status.OK.code() || status == Status.RETRY_UNCACHED_REP.code();
    sequence += hasUsedSlot ? 1 : 0;
    isRefused = !hasUsedSlot && status != Status.DELAY.code();
    if (overall != Status.OK.code()) {
      return null;
    }
    SessionId.read(in);
    in.readFixed(6 * Integer.BYTES); // Four about the slot, then the operation and its status.
    return in.rest().compact();
  }
}
