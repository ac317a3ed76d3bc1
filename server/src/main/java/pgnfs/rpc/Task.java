package pgnfs.rpc;

import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.xdr.XdrWriter;

/**
 * The work that answers one call.
 *
 * @param maxResultBytes the most that the body writes. That much memory is set aside before it runs
 */
public record Task(Mode mode, int maxResultBytes, Body body) {
  /** The answer to procedure 0 of every program. */
  public static final Task NOTHING = new Task(Mode.QUICK, 0, (out, mayBlock) -> {});

  /** Returns a task that ends in the exception, so that an error waits for memory as any reply. */
  public static Task failing(RuntimeException failure) {
    return new Task(
        Mode.QUICK,
        0,
        (out, mayBlock) -> {
          throw failure;
        });
  }

  /** Where a task runs, and how often. */
  public enum Mode {
    /** On the I/O thread, and a second time on a worker if it throws {@link WouldBlock}. */
    QUICK,
    /** On a worker. */
    BLOCKING,
    /** On a worker, and not again for a retransmission, which gets the first run's reply. */
    ONCE
  }

  /** Writes a call's results. */
  public interface Body {
    /**
     * A second run finds {@code out} as the first left it, and may go on from there or rewind.
     *
     * @param mayBlock false on an I/O thread
     * @throws Unavailable to close the connection and send no reply
     * @throws RpcError to send that error in place of the results
     */
    void run(XdrWriter out, boolean mayBlock);
  }
}
