package pgnfs.rpc;

import com.google.common.base.Ticker;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.kerberos.Kerberos;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** Checks the credential and the verifier of a call, by its flavor. */
final class Authentication {
  private static final int AUTH_TLS = 7;
  private static final int MAX_MACHINE_BYTES = 255; // RFC 5531 appendix A
  private static final int MAX_GROUPS = 16; // RFC 5531 appendix A

  private final @Nullable GssCalls gss;

  Authentication(@Nullable Kerberos kerberos, long contextBytes, Ticker ticker) {
    gss = kerberos == null ? null : new GssCalls(kerberos, contextBytes, ticker);
  }

  /**
   * Returns null if the call must be dropped. Runs on the connection's I/O thread.
   *
   * @throws RpcError if it is refused
   */
  @Nullable Authenticated check(CallHeader header, XdrReader body, ClientConnection connection)
      throws ProtocolException {
    if (header.flavor() == Credential.RPCSEC_GSS && gss != null) {
      return gss.open(header, body, connection.client());
    }
    if (header.flavor() == AUTH_TLS && header.procedure() == 0 && connection.mayStartTls()) {
      requireNoVerifier(header);
      return new Authenticated(new Credential.None(), body, ReplyProtection.STARTTLS, Task.NOTHING);
    }
    return new Authenticated(unsigned(header), body, ReplyProtection.NONE, null);
  }

  /** Reads a credential of one of the flavors that prove nothing, and refuses any other. */
  static Credential unsigned(CallHeader header) {
    Credential credential =
        switch (header.flavor()) {
          case Credential.AUTH_NONE -> new Credential.None();
          case Credential.AUTH_SYS -> readSys(new XdrReader(header.credential()));
          default -> throw RpcError.badCredential();
        };
    requireNoVerifier(header);
    return credential;
  }

  private static void requireNoVerifier(CallHeader header) {
    if (header.verifierFlavor() != Credential.AUTH_NONE || !header.verifier().isEmpty()) {
      throw RpcError.badVerifier();
    }
  }

  private static Credential readSys(XdrReader in) {
    try {
      in.readInt(); // The stamp means something only to the client.
      Bytes machine = in.readOpaque(MAX_MACHINE_BYTES);
      return new Credential.Sys(
          machine,
          new Caller(in.readInt(), in.readInt(), in.readList(MAX_GROUPS, XdrReader::readInt)));
    } catch (XdrException e) {
      throw RpcError.badCredential();
    }
  }
}
