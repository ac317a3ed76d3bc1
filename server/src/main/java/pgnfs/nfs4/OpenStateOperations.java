package pgnfs.nfs4;

import java.util.List;
import java.util.function.BiFunction;
import pgnfs.access.Target;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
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
    return reducing(StateId.read(in), seqid, Share.NONE, Opens::close);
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
    return reducing(id, seqid, share, (opens, ref) -> opens.downgrade(ref, share));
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

  /** For an operation that leaves an open with less access, and so may be a writer's close. */
  private static Action reducing(
      StateId id, int seqid, Share left, BiFunction<Opens, StateRef, StateId> change) {
    return SeqidRunner.changing(
        id,
        seqid,
        context -> {
          StateRef ref = context.ref(id, context.current());
          if (!left.allows(Share.WRITE) && context.state.opens().isForWriting(ref)) {
            tellFeed(context);
          }
          return change.apply(context.state.opens(), ref);
        });
  }

  /** The open ends even if the volume has gone, is full or has become read-only. */
  private static void tellFeed(Context context) {
    try {
      Target file = context.target(context.current());
      file.volume().closed(file.caller(), file.inode());
    } catch (FsException e) {
      if (e.error() == FsError.BUSY) {
        throw e;
      }
    }
  }

  private static Action changing(
      StateId id, int seqid, BiFunction<Opens, StateRef, StateId> change) {
    return SeqidRunner.changing(
        id,
        seqid,
        context -> change.apply(context.state.opens(), context.ref(id, context.current())));
  }
}
