package pgnfs.rpc;

import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** One version of an RPC program. */
public interface RpcProgram {
  int number();

  int version();

  /**
   * Decodes a call into the work that answers it. This runs on an I/O thread before the call is
   * admitted, so it must neither wait nor have an effect.
   *
   * @throws XdrException if the arguments are malformed
   * @throws RpcError if the call is refused, as one for an unknown procedure is
   */
  Task decode(RpcCall call, XdrReader arguments);
}
