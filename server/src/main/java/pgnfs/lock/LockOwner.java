package pgnfs.lock;

import java.net.InetAddress;
import pgnfs.base.Bytes;

/**
 * Who holds a lock. Owners are told apart by {@code equals}, and never conflict with themselves.
 */
public interface LockOwner {
  /** Returns the owner's NFSv4 client id, or zero if it has none. */
  default long clientId() {
    return 0;
  }

  /** Returns the owner's NLM process id, or zero if it has none. */
  default int processId() {
    return 0;
  }

  /** Returns the bytes that the client knows the owner by. */
  Bytes name();

  /** Describes its client. The owners of an engine that lists no state need not. */
  default Holder holder() {
    throw new UnsupportedOperationException();
  }

  /**
   * Takes away all the state of the owner's client if its lease has run out, and tells whether it
   * did. This waits for the database, so it is called on a worker, and with no lock held. An owner
   * that has no lease never yields.
   */
  default boolean yieldIfLapsed() {
    return false;
  }

  /** Tells whether NFSv3 calls from an address may be this owner's. They name no owner. */
  default boolean mayCallFrom(InetAddress address) {
    return false;
  }
}
