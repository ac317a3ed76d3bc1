package pgnfs.nfs4;

import pgnfs.fs.Changed;
import pgnfs.xdr.XdrWriter;

/** The small types that many operations have among their arguments or results. */
final class Wire {
  /** NFS4_OPAQUE_LIMIT, for the names of clients and owners. */
  static final int MAX_OPAQUE = 1024;

  private Wire() {}

  /** Writes a change_info4, which is always atomic. */
  static void writeChange(Changed change, XdrWriter out) {
    out.writeBoolean(true).writeLong(change.before().change()).writeLong(change.after().change());
  }
}
