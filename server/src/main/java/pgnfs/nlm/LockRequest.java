package pgnfs.nlm;

import java.net.InetAddress;
import pgnfs.rpc.RpcCall;
import pgnfs.xdr.XdrReader;

/**
 * What a LOCK asks for.
 *
 * @param state the host's NSM state, or zero if it does not say, as Linux does not in a reclaim
 * @param local the address that the host called
 */
record LockRequest(
    SentLock lock,
    boolean exclusive,
    boolean waits,
    boolean reclaims,
    int state,
    Style style,
    InetAddress local) {
  /** The procedure that the request came by. */
  enum Style {
    CALL,
    /** LOCK_MSG, whose sender expects a grant as a message too. */
    MESSAGE,
    /** NM_LOCK, from a host that has no status monitor. It never waits. */
    UNMONITORED
  }

  static LockRequest read(RpcCall call, XdrReader in, Style style) {
    boolean waits = in.readBoolean() && style != Style.UNMONITORED;
    boolean exclusive = in.readBoolean();
    return new LockRequest(
        SentLock.read(call, in),
        exclusive,
        waits,
        in.readBoolean(),
        in.readInt(),
        style,
        call.connection().local());
  }

  HostId host() {
    return lock.owner().host();
  }
}
