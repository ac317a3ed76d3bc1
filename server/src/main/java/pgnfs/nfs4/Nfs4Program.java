package pgnfs.nfs4;

import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.ServerState;
import pgnfs.rpc.CallObserver;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;

/**
 * NFS version 4, in all its minor versions (RFC 7530, RFC 8881, RFC 7862).
 *
 * @param identity tells this server from all others, and is the same after a restart or failover
 */
public record Nfs4Program(
    Resolver resolver,
    ServerState state,
    PseudoRoot pseudoRoot,
    Bytes identity,
    CallObserver observer)
    implements RpcProgram {
  private static final int COMPOUND = 1;

  @Override
  public Id id() {
    return new Id(100_003, 4);
  }

  @Override
  public Task decode(RpcCall call, XdrReader arguments) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    if (call.procedure() != COMPOUND) {
      throw RpcError.procedureUnavailable();
    }
    DecodedRequest decoded = DecodedRequest.decode(arguments);
    var context = new Context(resolver, state, pseudoRoot, identity, call, decoded.request());
    var compound = new Compound(context, decoded.actions(), observer);
    Task.Mode mode = decoded.needsDuplicateCache() ? Task.Mode.ONCE : Task.Mode.QUICK;
    return new Task(mode, decoded.maxResultBytes(), compound::run);
  }
}
