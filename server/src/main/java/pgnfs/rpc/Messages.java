package pgnfs.rpc;

import pgnfs.access.identity.Credential;
import pgnfs.net.RecordAssembler;
import pgnfs.xdr.XdrWriter;

/** The fixed numbers of RPC's messages (RFC 5531 9), and their framing on a stream (11). */
final class Messages {
  static final int RPC_VERSION = 2;
  static final int CALL = 0;
  static final int REPLY = 1;
  static final int MSG_ACCEPTED = 0;
  static final int MSG_DENIED = 1;
  static final int SUCCESS = 0;

  private Messages() {}

  /** Starts a message, with room for its record mark. */
  static XdrWriter newRecord() {
    return new XdrWriter().writeInt(0);
  }

  /** Writes the header of a reply that succeeds, which its results follow. */
  static XdrWriter startReply(XdrWriter out, int xid) {
    return writeAccepted(out.writeInt(xid).writeInt(REPLY)).writeInt(SUCCESS);
  }

  /** Writes that a call was accepted, and a verifier of no flavor and no bytes. */
  static XdrWriter writeAccepted(XdrWriter out) {
    return out.writeInt(MSG_ACCEPTED).writeInt(Credential.AUTH_NONE).writeInt(0);
  }

  /** Fills in the mark of a message that {@link #newRecord} started. */
  static XdrWriter endRecord(XdrWriter record) {
    record.patch(0, RecordAssembler.LAST_FRAGMENT | (record.position() - Integer.BYTES));
    return record;
  }
}
