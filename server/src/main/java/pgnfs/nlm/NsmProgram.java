package pgnfs.nlm;

import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;

/** The status monitor, as far as other machines use it. It monitors for this server only. */
record NsmProgram(int state, LockAuthorizer authorizer, HostLocks hostLocks) implements RpcProgram {
  static final int NUMBER = 100_024;
  static final int VERSION = 1;
  static final int NOTIFY = 6;
  private static final int STAT = 1;
  private static final int STAT_SUCC = 0;

  @Override
  public Id id() {
    return new Id(NUMBER, VERSION);
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    return switch (call.procedure()) {
      case 0 -> Task.NOTHING;
      case STAT ->
          new Task(
              Task.Mode.QUICK,
              2 * Integer.BYTES,
              (out, mayBlock) -> out.writeInt(STAT_SUCC).writeInt(state));
      case NOTIFY -> notice(call, HostId.read(call, in), in.readInt());
      default -> throw RpcError.procedureUnavailable();
    };
  }

  private Task notice(RpcCall call, HostId host, int newState) {
    return new Task(
        Task.Mode.QUICK,
        0,
        (out, mayBlock) -> {
          if (authorizer.knows(call)) {
            hostLocks.noteRestart(host, newState);
          }
        });
  }
}
