package pgnfs.nfs4.state;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/** One operation for a client, and in time its outcome. It needs no lock, and calls nobody. */
final class Callback {
  /** A request whose reply the client must have read to understand this (RFC 8881 2.10.6.3). */
  record Cause(SessionId session, int slot, int sequence) {}

  private final Bytes operation;
  private final @Nullable Cause cause;
  private final CountDownLatch settled = new CountDownLatch(1);
  private volatile @Nullable Bytes results;

  private Callback(Bytes operation, @Nullable Cause cause) {
    this.operation = operation;
    this.cause = cause;
  }

  /** Makes a call that the client can do without, and that nobody waits for. */
  static Callback hint(Bytes operation) {
    return new Callback(operation, null);
  }

  static Callback after(Cause cause, Bytes operation) {
    return new Callback(operation, cause);
  }

  Bytes operation() {
    return operation;
  }

  @Nullable Cause cause() {
    return cause;
  }

  boolean isHint() {
    return cause == null;
  }

  /** Ends the call with its results, or with null if it has failed or is no longer wanted. */
  void settle(@Nullable Bytes outcome) {
    results = outcome;
    settled.countDown();
  }

  boolean isSettled() {
    return settled.getCount() == 0;
  }

  boolean hasFailed() {
    return isSettled() && results == null;
  }

  /** Returns the results, or null if they do not come in time. */
  @Nullable Bytes await(Duration limit) {
    return Uninterruptibles.awaitUninterruptibly(settled, limit) ? results : null;
  }
}
