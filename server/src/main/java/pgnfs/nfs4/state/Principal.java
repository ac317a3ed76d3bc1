package pgnfs.nfs4.state;

import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;

/** Who established a client. Only the same principal may replace it or reclaim its state. */
public record Principal(Bytes identity) {
  private static final String KERBEROS = "krb5:";

  public static Principal of(Credential credential) {
    String text = "none";
    if (credential instanceof Credential.Gss gss) {
      text = KERBEROS + gss.principal();
    } else if (credential instanceof Credential.Sys sys) {
      text = "sys:" + Integer.toUnsignedString(sys.user().uid());
    }
    return new Principal(Bytes.utf8(text));
  }

  /** Tells whether Kerberos has proved it. Under AUTH_SYS a client can claim any user. */
  boolean isProved() {
    return identity.toString().startsWith(KERBEROS);
  }
}
