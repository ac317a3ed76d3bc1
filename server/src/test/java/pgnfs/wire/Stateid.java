package pgnfs.wire;

import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** A stateid4, whose last twelve bytes mean nothing to a client. */
public record Stateid(int seqid, Bytes other) {
  // RFC 8881 8.2.3
  public static final Stateid ANONYMOUS = new Stateid(0, Op.xdr(0, 0, 0));
  public static final Stateid BYPASS = new Stateid(-1, Op.xdr(-1, -1, -1));
  public static final Stateid CURRENT = ANONYMOUS.withSeqid(1);

  static Stateid read(XdrReader in) {
    return new Stateid(in.readInt(), in.readFixed(12));
  }

  public Stateid withSeqid(int next) {
    return new Stateid(next, other);
  }
}
