package pgnfs.rpc;

import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A call's header as it was sent (RFC 5531 9).
 *
 * @param signed the bytes from the xid to the end of the credential
 */
record CallHeader(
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

  /** Reads on from just after the message's type. */
  static CallHeader read(Bytes message, int xid, XdrReader in) {
    if (in.readInt() != Dispatcher.RPC_VERSION) {
      throw RpcError.rpcMismatch(Dispatcher.RPC_VERSION);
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

  RpcCall toCall(RpcConnection connection, Credential checked) {
    return new RpcCall(connection, xid, program, version, procedure, checked);
  }
}
