package pgnfs.rpc;

import org.slf4j.LoggerFactory;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrWriter;

/** A call's failure in the RPC layer, as the words that follow "REPLY" (RFC 5531 9). */
public final class RpcError extends RuntimeException {
  private static final int RPC_MISMATCH = 0;
  private static final int AUTH_ERROR = 1;

  private final boolean accepted;
  private final int[] words;

  private RpcError(String name, boolean accepted, int... words) {
    super(name, null, false, false);
    this.accepted = accepted;
    this.words = words;
  }

  static RpcError rpcMismatch(int supported) {
    return new RpcError("RPC_MISMATCH", false, RPC_MISMATCH, supported, supported);
  }

  public static RpcError badCredential() {
    return new RpcError("AUTH_BADCRED", false, AUTH_ERROR, 1);
  }

  static RpcError badVerifier() {
    return new RpcError("AUTH_BADVERF", false, AUTH_ERROR, 3);
  }

  /** The export rules ask for another flavor, or for TLS (RFC 2623 2.3.2, RFC 9289 4.1). */
  public static RpcError tooWeak() {
    return new RpcError("AUTH_TOOWEAK", false, AUTH_ERROR, 5);
  }

  /** The client should make a new security context, as this one is unknown or did not sign. */
  public static RpcError unknownContext() {
    return new RpcError("RPCSEC_GSS_CREDPROBLEM", false, AUTH_ERROR, 13);
  }

  /** The security context has run out of sequence numbers. */
  public static RpcError spentContext() {
    return new RpcError("RPCSEC_GSS_CTXPROBLEM", false, AUTH_ERROR, 14);
  }

  static RpcError programUnavailable() {
    return new RpcError("PROG_UNAVAIL", true, 1);
  }

  static RpcError programMismatch(int low, int high) {
    return new RpcError("PROG_MISMATCH", true, 2, low, high);
  }

  public static RpcError procedureUnavailable() {
    return new RpcError("PROC_UNAVAIL", true, 3);
  }

  /** Returns the error that a client is told of when its call ends in the given exception. */
  static RpcError of(RuntimeException failure) {
    if (failure instanceof RpcError error) {
      return error;
    }
    if (failure instanceof XdrException) {
      return new RpcError("GARBAGE_ARGS", true, 4);
    }
    LoggerFactory.getLogger(RpcError.class).error("A call failed unexpectedly.", failure);
    return new RpcError("SYSTEM_ERR", true, 5);
  }

  /** Returns the name that the RFC gives it. */
  public String name() {
    return String.valueOf(getMessage());
  }

  void write(XdrWriter out) {
    if (accepted) {
      Messages.writeAccepted(out);
    } else {
      out.writeInt(Messages.MSG_DENIED);
    }
    for (int word : words) {
      out.writeInt(word);
    }
  }
}
