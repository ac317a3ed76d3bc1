package pgnfs.nfs4.state;

import com.google.common.primitives.UnsignedInts;
import pgnfs.rpc.RpcLimits;
import pgnfs.state.Refusal;

/** The limits of one direction of a session (RFC 8881 18.36). Sizes include the RPC headers. */
public record Channel(
    int maxRequest, int maxResponse, int maxCached, int maxOperations, int slots) {
  /**
   * The most operations in a COMPOUND, of any version. Windows sends one for each part of a path.
   */
  public static final int MAX_OPERATIONS = 256;

  /** The longest reply that is cached. Those of changing operations are far shorter. */
  public static final int MAX_CACHED_BYTES = 4 << 10;

  /** As many as one connection may have calls in flight. */
  static final int MAX_SLOTS = 64;

  /** Room for the RPC header and a SEQUENCE, with the smallest credential. */
  private static final int MIN_REQUEST = 88;

  private static final int MIN_RESPONSE = 80;

  /** Cuts down a client's wishes, which are unsigned, to what this server allows. */
  Channel limited() {
    var limited =
        new Channel(
            UnsignedInts.min(maxRequest, RpcLimits.MAX_RECORD_BYTES),
            UnsignedInts.min(maxResponse, RpcLimits.MAX_RECORD_BYTES),
            UnsignedInts.min(maxCached, MAX_CACHED_BYTES),
            UnsignedInts.min(maxOperations, MAX_OPERATIONS),
            UnsignedInts.min(slots, MAX_SLOTS));
    Refusal.check(
        limited.maxRequest >= MIN_REQUEST && limited.maxResponse >= MIN_RESPONSE, Status.TOOSMALL);
    return limited;
  }

  /** Refuses a reply that this channel cannot carry, or cannot keep though it is asked to. */
  public void checkReplySize(int bytes, boolean cacheThis) {
    Refusal.check(bytes <= maxResponse, Status.REP_TOO_BIG);
    Refusal.check(!cacheThis || bytes <= maxCached, Status.REP_TOO_BIG_TO_CACHE);
  }

  Channel withSlots(int count) {
    return new Channel(maxRequest, maxResponse, maxCached, maxOperations, count);
  }
}
