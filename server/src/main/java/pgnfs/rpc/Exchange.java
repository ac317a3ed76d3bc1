package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.net.Connection;
import pgnfs.net.Limits;
import pgnfs.xdr.XdrWriter;

/** One call on its way to a reply. It holds memory for both until it is sent or dropped. */
final class Exchange {
  /** Where a reply's status starts: after the record mark, the xid and the message type. */
  private static final int STATUS_POSITION = 3 * Integer.BYTES;

  private final Connection connection;
  private final int callClaim;
  private final @Nullable RpcCall call;
  private final Task task;
  private final ReplyProtection protection;
  private final @Nullable RequestKey key;
  private final CallObserver observer;
  private final long arrival;
  private final int results;
  private final XdrWriter out = Messages.newRecord();

  /**
   * Takes over a claim on the connection's share for calls. Only a ONCE task has a key, and only a
   * call whose header is malformed is null.
   */
  Exchange(
      Connection connection,
      int callClaim,
      int xid,
      @Nullable RpcCall call,
      Task task,
      ReplyProtection protection,
      @Nullable RequestKey key,
      CallObserver observer) {
    this.connection = connection;
    this.callClaim = callClaim;
    this.call = call;
    this.task = task;
    this.protection = protection;
    this.key = key;
    RpcError.writeAccepted(out.writeInt(xid).writeInt(Messages.REPLY)).writeInt(Messages.SUCCESS);
    results = out.position();
    this.observer = observer;
    arrival = observer.now();
  }

  InetAddress client() {
    return connection.peer().getAddress();
  }

  boolean isQuick() {
    return task.mode() == Task.Mode.QUICK;
  }

  boolean startsTls() {
    return protection.equals(ReplyProtection.STARTTLS);
  }

  @Nullable RequestKey key() {
    return key;
  }

  boolean claimReply() {
    return connection.replies().claimOrWait(replyClaim());
  }

  /**
   * Has the task write the reply, or writes the error that it ends in.
   *
   * @throws WouldBlock if it has to run again where it may block
   * @throws Unavailable if there must be no reply
   */
  void run(boolean mayBlock) {
    try {
      task.body().run(out, mayBlock);
    } catch (RuntimeException e) {
      if (e instanceof Unavailable || (e instanceof WouldBlock && !mayBlock)) {
        throw e;
      }
      out.rewind(STATUS_POSITION);
      RpcError error = RpcError.of(e);
      error.write(out);
      observer.rejected(call, error);
      return;
    }
    observer.answered(requireNonNull(call), out, results, arrival);
  }

  /** Returns a copy of the reply, for {@link #replay}. */
  Bytes reply() {
    return out.toBytes();
  }

  void replay(Bytes reply) {
    out.rewind(0);
    out.writeFixed(reply);
    send();
  }

  void send() {
    connection.send(Messages.endRecord(protection.apply(out)).toBuffers(), this::release);
  }

  /** Ends a started call without a reply. A client sends it again only on a new connection. */
  void drop() {
    connection.close();
    release();
  }

  /** Ends a call that has not started. */
  void discard() {
    connection.calls().release(callClaim);
  }

  private void release() {
    connection.replies().release(replyClaim());
    discard();
  }

  private int replyClaim() {
    return task.maxResultBytes() + Limits.OVERHEAD_BYTES;
  }
}
