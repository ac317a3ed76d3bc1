package pgnfs.nfs4;

import java.util.List;
import java.util.function.BiFunction;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.Client;
import pgnfs.nfs4.state.Opens;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.StateRef;
import pgnfs.xdr.XdrReader;

/** The operations on a stateid that OPEN or LOCK has given. */
final class OpenStateOperations {
  private static final int MAX_TESTED = 4096;

  private OpenStateOperations() {}

  static Action close(XdrReader in) {
    int seqid = in.readInt();
    return changing(StateId.read(in), seqid, Opens::close);
  }

  static Action confirm(XdrReader in) {
    StateId id = StateId.read(in);
    Action action = changing(id, in.readInt(), Opens::confirm);
    return (context, out) -> {
      context.current().requireRegular(context.minorVersion());
      action.run(context, out);
    };
  }

  static Action downgrade(XdrReader in, int minorVersion) {
    StateId id = StateId.read(in);
    int seqid = in.readInt();
    var share = new Share(OpenArguments.accessOf(in.readInt(), minorVersion), in.readInt());
    return changing(id, seqid, (opens, ref) -> opens.downgrade(ref, share));
  }

  static Action delegationReturn(XdrReader in) {
    StateId id = StateId.read(in);
    return (context, out) ->
        context.state.delegations().giveBack(context.ref(id, context.current()));
  }

  static Action free(XdrReader in) {
    StateId id = StateId.read(in);
    return (context, out) -> {
      Client client = context.session().client();
      context.state.locks().free(client, context.resolve(id), context.requester());
    };
  }

  static Action test(XdrReader in) {
    List<StateId> ids = in.readList(MAX_TESTED, StateId::read);
    return Action.returning(
        ids.size() * Integer.BYTES,
        (context, out) -> {
          Client client = context.session().client();
          out.writeInt(ids.size());
          for (StateId id : ids) {
            out.writeInt(context.state.opens().test(client, id, context.requester()).code());
          }
        });
  }

  private static Action changing(
      StateId id, int seqid, BiFunction<Opens, StateRef, StateId> change) {
    return SeqidRunner.changing(
        id,
        seqid,
        context -> change.apply(context.state.opens(), context.ref(id, context.current())));
  }
}
