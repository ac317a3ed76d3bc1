package pgnfs.rpc;

import java.util.function.BiConsumer;
import java.util.function.Supplier;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Gives a reply the verifier and the protection that its call's flavor asks for. Until it is sent,
 * a reply has neither, so one that is kept for a retransmission can be protected anew.
 */
public interface ReplyProtection {
  ReplyProtection NONE = reply -> reply;

  /** Agrees to a client's wish for TLS (RFC 9289 4.1). */
  ReplyProtection STARTTLS =
      of(
          Credential.AUTH_NONE,
          () -> Bytes.utf8("STARTTLS"),
          (results, out) -> out.writeFixed(results));

  /** Returns the record to send in place of the given one. */
  XdrWriter apply(XdrWriter reply);

  /**
   * Returns a protection for replies that accept their call. One that denies it has no verifier.
   *
   * @param protect writes the results of a call that succeeded
   */
  static ReplyProtection of(
      int flavor, Supplier<Bytes> verifier, BiConsumer<Bytes, XdrWriter> protect) {
    return reply -> {
      var in = new XdrReader(reply.toBytes());
      in.readInt(); // The record mark.
      Bytes head = in.readFixed(Long.BYTES); // The xid and the message's type.
      if (in.readInt() != Messages.MSG_ACCEPTED) {
        return reply;
      }
      in.readLong(); // The empty verifier.
      int status = in.readInt();
      XdrWriter out = Messages.newRecord().writeFixed(head).writeInt(Messages.MSG_ACCEPTED);
      out.writeInt(flavor).writeOpaque(verifier.get()).writeInt(status);
      if (status == Messages.SUCCESS) {
        protect.accept(in.rest(), out);
      } else {
        out.writeFixed(in.rest());
      }
      return out;
    };
  }
}
