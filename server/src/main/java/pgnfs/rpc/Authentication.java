package pgnfs.rpc;

import pgnfs.fs.Bytes;
import pgnfs.fs.Caller;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** Decodes and checks the credential and the verifier of a call. */
final class Authentication {
  private static final int MAX_BODY_BYTES = 400; // RFC 5531 8.2
  private static final int MAX_MACHINE_BYTES = 255; // RFC 5531 appendix A
  private static final int MAX_GROUPS = 16; // RFC 5531 appendix A

  private Authentication() {}

  static Credential read(XdrReader in) {
    Credential credential = readCredential(in);
    if (in.remaining() < Long.BYTES || in.readInt() != Credential.AUTH_NONE || in.readInt() != 0) {
      throw RpcError.badVerifier();
    }
    return credential;
  }

  private static Credential readCredential(XdrReader in) {
    try {
      int flavor = in.readInt();
      Bytes body = in.readOpaque(MAX_BODY_BYTES);
      return switch (flavor) {
        case Credential.AUTH_NONE -> new Credential.None();
        case Credential.AUTH_SYS -> readSys(new XdrReader(body));
        default -> throw RpcError.badCredential();
      };
    } catch (XdrException e) {
      throw RpcError.badCredential();
    }
  }

  private static Credential readSys(XdrReader in) {
    in.readInt(); // The stamp means something only to the client.
    Bytes machine = in.readOpaque(MAX_MACHINE_BYTES);
    return new Credential.Sys(
        machine,
        new Caller(in.readInt(), in.readInt(), in.readList(MAX_GROUPS, XdrReader::readInt)));
  }
}
