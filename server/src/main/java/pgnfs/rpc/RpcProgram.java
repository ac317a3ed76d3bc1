package pgnfs.rpc;

import java.util.IntSummaryStatistics;
import java.util.List;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** One version of an RPC program. */
public interface RpcProgram {
  /** What a call names a program by. */
  record Id(int number, int version) {}

  Id id();

  /**
   * Decodes a call into the work that answers it. This runs on an I/O thread before the call is
   * admitted, so it must neither wait nor have an effect.
   *
   * @throws XdrException if the arguments are malformed
   * @throws RpcError if the call is refused, as one for an unknown procedure is
   */
  Task decode(RpcCall call, XdrReader arguments);

  /**
   * Returns the program that a call is for, or throws the {@link RpcError} that says why none is.
   */
  static RpcProgram find(List<RpcProgram> programs, RpcCall call) {
    var wanted = new Id(call.program(), call.version());
    for (RpcProgram program : programs) {
      if (program.id().equals(wanted)) {
        return program;
      }
    }
    IntSummaryStatistics versions =
        programs.stream()
            .filter(program -> program.id().number() == call.program())
            .mapToInt(program -> program.id().version())
            .summaryStatistics();
    throw versions.getCount() == 0
        ? RpcError.programUnavailable()
        : RpcError.programMismatch(versions.getMin(), versions.getMax());
  }
}
