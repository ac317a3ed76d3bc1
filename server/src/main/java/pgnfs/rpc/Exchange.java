package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.net.Connection;
import pgnfs.net.Limits;
import pgnfs.xdr.XdrWriter;

/**
 * One call on its way to a reply. It holds memory for both until it is sent or dropped.
 *
 * @param callClaim its claim on the connection's share for calls
 * @param call null only if its header is malformed
 * @param key null unless its task must run only once
 * @param arrival by the observer's clock
 * @param out a record that {@link Messages#startReply} has begun
 */
record Exchange(
    Connection connection,
    int callClaim,
    @Nullable RpcCall call,
    Task task,
    ReplyProtection protection,
    @Nullable RequestKey key,
    CallObserver observer,
    long arrival,
    XdrWriter out) {
  /** Where a reply's status starts: after the record mark, the xid and the message type. */
  private static final int STATUS_POSITION = 3 * Integer.BYTES;

  /** Where its results start: after that status, an empty verifier, and SUCCESS. */
  private static final int RESULTS_POSITION = STATUS_POSITION + 4 * Integer.BYTES;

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
    observer.answered(requireNonNull(call), out, RESULTS_POSITION, arrival);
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
