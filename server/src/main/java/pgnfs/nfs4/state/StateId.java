package pgnfs.nfs4.state;

import java.security.SecureRandom;
import java.util.function.IntPredicate;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Names an open, an owner's locks on a file, or a delegation. The client id and the serial fill the
 * opaque bytes.
 *
 * @param seqid counts the changes to the state
 */
public record StateId(int seqid, long clientId, int serial) {
  // The special values (RFC 8881 8.2.3).
  public static final StateId ANONYMOUS = new StateId(0, 0, 0);
  public static final StateId BYPASS = new StateId(-1, -1, -1);
  public static final StateId CURRENT = new StateId(1, 0, 0);
  public static final StateId INVALID = new StateId(-1, 0, 0);

  private static final SecureRandom RANDOM = new SecureRandom();

  /**
   * Draws a serial at random, because a denied lock tells its holder's client id to others. Only
   * those of delegations are odd.
   */
  static int newSerial(boolean isDelegation, IntPredicate isTaken) {
    int serial;
    do {
      serial = (RANDOM.nextInt() << 1) | (isDelegation ? 1 : 0);
    } while (isTaken.test(serial));
    return serial;
  }

  public static StateId read(XdrReader in) {
    return new StateId(in.readInt(), in.readLong(), in.readInt());
  }

  public void write(XdrWriter out) {
    out.writeInt(seqid).writeLong(clientId).writeInt(serial);
  }

  boolean isSpecial() {
    return (clientId == 0 && serial == 0) || (clientId == -1 && serial == -1);
  }
}
