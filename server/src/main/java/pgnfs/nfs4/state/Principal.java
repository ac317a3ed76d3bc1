package pgnfs.nfs4.state;

import pgnfs.fs.Bytes;
import pgnfs.rpc.Credential;

/** Who established a client. Only the same principal may replace it or reclaim its state. */
public record Principal(Bytes identity) {
  public static Principal of(Credential credential) {
    String text =
        credential instanceof Credential.Sys sys
            ? "sys:" + Integer.toUnsignedString(sys.claimed().uid())
            : "none";
    return new Principal(Bytes.utf8(text));
  }
}
