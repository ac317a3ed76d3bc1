package pgnfs.nfs4.state;

import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** Names a session. The second half is random, so that another client cannot guess it. */
public record SessionId(long clientId, long secret) {
  public static SessionId read(XdrReader in) {
    return new SessionId(in.readLong(), in.readLong());
  }

  public void write(XdrWriter out) {
    out.writeLong(clientId).writeLong(secret);
  }
}
