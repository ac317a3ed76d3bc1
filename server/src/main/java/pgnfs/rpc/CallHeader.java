package pgnfs.rpc;

import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A call's header as it was sent (RFC 5531 9).
 *
 * @param signed the bytes from the xid to the end of the credential
 */
public record CallHeader(
    int xid,
    int program,
    int version,
    int procedure,
    int flavor,
    Bytes credential,
    Bytes signed,
    int verifierFlavor,
    Bytes verifier) {
  private static final int MAX_BODY_BYTES = 400; // RFC 5531 8.2
  private static final int MAX_MACHINE_BYTES = 255; // RFC 5531 appendix A
  private static final int MAX_GROUPS = 16; // RFC 5531 appendix A

  /** Reads on from just after the message's type. */
  static CallHeader read(Bytes message, int xid, XdrReader in) {
    if (in.readInt() != Messages.RPC_VERSION) {
      throw RpcError.rpcMismatch(Messages.RPC_VERSION);
    }
    int program = in.readInt();
    int version = in.readInt();
    int procedure = in.readInt();
    boolean hasCredential = false;
    try {
      int flavor = in.readInt();
      Bytes credential = in.readOpaque(MAX_BODY_BYTES);
      hasCredential = true;
      return new CallHeader(
          xid,
          program,
          version,
          procedure,
          flavor,
          credential,
          message.slice(0, message.length() - in.remaining()),
          in.readInt(),
          in.readOpaque(MAX_BODY_BYTES));
    } catch (XdrException e) {
      throw hasCredential ? RpcError.badVerifier() : RpcError.badCredential();
    }
  }

  /** Reads a credential of one of the flavors that prove nothing, and refuses any other. */
  Credential unsignedCredential() {
    Credential unsigned =
        switch (flavor) {
          case Credential.AUTH_NONE -> new Credential.None();
          case Credential.AUTH_SYS -> readSys(new XdrReader(credential));
          default -> throw RpcError.badCredential();
        };
    requireNoVerifier();
    return unsigned;
  }

  void requireNoVerifier() {
    if (verifierFlavor != Credential.AUTH_NONE || !verifier.isEmpty()) {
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
