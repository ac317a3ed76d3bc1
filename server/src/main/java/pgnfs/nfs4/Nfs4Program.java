package pgnfs.nfs4;

import java.time.InstantSource;
import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.ServerState;
import pgnfs.rpc.CallObserver;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;

/** NFS version 4, in all its minor versions (RFC 7530, RFC 8881, RFC 7862). */
public final class Nfs4Program implements RpcProgram {
  private static final int COMPOUND = 1;

  private final Server server;

  /**
   * Serves the volumes.
   *
   * @param identity tells this server from all others, and is the same after a restart or failover
   */
  public Nfs4Program(
      Resolver resolver,
      ServerState state,
      Bytes identity,
      InstantSource clock,
      CallObserver observer) {
    server =
        new Server(
            resolver, state, new PseudoRoot(clock, resolver.gatekeeper()), identity, observer);
  }

  @Override
  public int number() {
    return 100_003;
  }

  @Override
  public int version() {
    return 4;
  }

  @Override
  public Task decode(RpcCall call, XdrReader arguments) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    if (call.procedure() != COMPOUND) {
      throw RpcError.procedureUnavailable();
    }
    Request request = Request.decode(arguments);
    var compound = new Compound(server, call, request);
    Task.Mode mode = request.needsDuplicateCache() ? Task.Mode.ONCE : Task.Mode.QUICK;
    return new Task(mode, request.maxResultBytes(), compound::run);
  }
}
