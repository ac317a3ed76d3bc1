package pgnfs.nfs4.state;

import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.state.Refusal;

/**
 * The order of one owner's requests in version 4.0, and the reply to its last (RFC 7530 9.1.7). A
 * request holds this object's monitor while it runs, so that its retransmission waits for the
 * reply.
 */
public final class OwnerSequence {
  /** After these errors the client does not advance its sequence number. */
  private static final Set<Refusal.Code> UNCOUNTED =
      Set.of(
          Status.STALE_CLIENTID,
          Status.STALE_STATEID,
          Status.BAD_STATEID,
          Status.BAD_SEQID,
          Status.BADXDR,
          Status.RESOURCE,
          Status.NOFILEHANDLE);

  /**
   * An operation's outcome.
   *
   * @param file the current file afterwards
   */
  public record Reply(Refusal.Code status, Bytes results, @Nullable FileHandle file) {}

  private int lastSeqid;
  private int lastRequest;
  private @Nullable Reply lastReply;

  /**
   * Runs a request in its turn, or returns the reply that it had before.
   *
   * @param request a checksum of its arguments
   * @param mayRestart whether any sequence number is accepted, as for an owner that is new
   */
  public synchronized Reply run(
      int seqid, int request, BooleanSupplier mayRestart, Supplier<Reply> operation) {
    if (lastReply != null && seqid == lastSeqid && request == lastRequest) {
      return lastReply;
    }
    boolean restarts = mayRestart.getAsBoolean();
    Refusal.check(restarts || seqid == lastSeqid + 1, Status.BAD_SEQID);
    Reply reply = operation.get();
    if (!UNCOUNTED.contains(reply.status())) {
      lastSeqid = seqid;
      lastRequest = request;
      lastReply = reply;
    }
    return reply;
  }
}
