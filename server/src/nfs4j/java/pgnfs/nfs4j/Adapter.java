package pgnfs.nfs4j;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.dcache.oncrpc4j.rpc.RpcAuth;
import org.dcache.oncrpc4j.rpc.RpcAuthTypeNone;
import org.dcache.oncrpc4j.rpc.RpcAuthTypeUnix;
import org.dcache.oncrpc4j.rpc.RpcDispatchable;
import org.dcache.oncrpc4j.xdr.XdrAble;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;

/**
 * One of nfs4j's programs on our RPC chain. Its calls run on workers, because nfs4j cannot stop at
 * a cache miss and go on later.
 */
record Adapter(Id id, Planner planner) implements RpcProgram {

  /** What the chain must know of a call before it runs, and what runs it. */
  record Plan(Task.Mode mode, int maxResultBytes, RpcDispatchable program) {}

  /** Looks at a call on an I/O thread, as {@link RpcProgram#decode} does. */
  interface Planner {
    Plan plan(int procedure, XdrReader arguments);
  }

  @Override
  public Task decode(pgnfs.rpc.RpcCall call, XdrReader in) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    Bytes arguments = in.rest();
    Plan plan = planner.plan(call.procedure(), in);
    return new Task(
        plan.mode(),
        plan.maxResultBytes(),
        (out, mayBlock) -> {
          var adapted = new AdaptedCall(call, new Wire(arguments, out));
          try {
            Call.serve(plan.program(), adapted);
            adapted.writeResults();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** Keeps the results for the chain to send, so that a call has exactly one reply. */
  private static final class AdaptedCall extends org.dcache.oncrpc4j.rpc.RpcCall {
    private @Nullable XdrAble results;

    AdaptedCall(pgnfs.rpc.RpcCall call, Wire wire) {
      super(
          call.xid(),
          call.program(),
          call.version(),
          call.procedure(),
          authOf(call.credential()),
          wire,
          new ChainTransport(call.connection()));
    }

    @Override
    public void reply(XdrAble reply) {
      results = reply;
    }

    @Override
    public void failProcedureUnavailable() {
      throw RpcError.procedureUnavailable();
    }

    void writeResults() throws IOException {
      requireNonNull(results, "nfs4j gave no reply").xdrEncode(getXdr());
    }

    private static RpcAuth authOf(Credential credential) {
      if (!(credential instanceof Credential.Sys sys)) {
        return new RpcAuthTypeNone();
      }
      Caller user = sys.user();
      return new RpcAuthTypeUnix(
          user.uid(), user.gid(), Ints.toArray(user.groups()), 0, sys.machine().toString());
    }
  }
}
