package pgnfs.nfs4;

import java.util.function.BooleanSupplier;
import java.util.function.Function;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.Owner;
import pgnfs.nfs4.state.OwnerSequence;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/**
 * Runs an operation in its owner's sequence, as version 4.0 requires. A session makes that
 * needless.
 */
final class SeqidRunner {
  private SeqidRunner() {}

  /** For an operation that changes what a stateid names, and returns the new stateid. */
  static Action changing(StateId id, int seqid, Function<Context, StateId> change) {
    return byStateId(
        id, seqid, (context, out) -> context.returnStateId(change.apply(context), out));
  }

  /** For an operation whose stateid tells the owner. */
  static Action byStateId(StateId id, int seqid, Action action) {
    return (context, out) -> {
      if (context.minorVersion() > 0) {
        action.run(context, out);
      } else {
        Owner owner = context.state.owners().ownerOf(id, context.requester());
        byOwner(owner, seqid, () -> false, action).run(context, out);
      }
    };
  }

  /**
   * For an operation that names its owner.
   *
   * @param mayRestart tells whether the owner is new, so that any sequence number will do
   */
  static Action byOwner(Owner owner, int seqid, BooleanSupplier mayRestart, Action action) {
    return (context, out) -> {
      if (context.minorVersion() > 0) {
        action.run(context, out);
        return;
      }
      context.requireMayBlock();
      int request = context.step().encoded().crc32c();
      OwnerSequence.Reply reply =
          owner.sequence().run(seqid, request, mayRestart, () -> capture(context, action));
      if (reply.status() != Status.OK) {
        throw new Refusal(reply.status(), reply.results());
      }
      FileHandle file = reply.file();
      if (file != null && !file.equals(context.current().file())) { // A repeated OPEN.
        context.setCurrent(context.admit(file).requireRightFlavor());
      }
      out.writeFixed(reply.results());
    };
  }

  private static OwnerSequence.Reply capture(Context context, Action action) {
    var results = new XdrWriter();
    try {
      action.run(context, results);
      return new OwnerSequence.Reply(Status.OK, results.toBytes(), context.current().file());
    } catch (RuntimeException e) {
      Refusal refusal = Status.refusalOf(e);
      return new OwnerSequence.Reply(refusal.status(), refusal.results(), null);
    }
  }
}
