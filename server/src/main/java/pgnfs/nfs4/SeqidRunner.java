package pgnfs.nfs4;

import java.util.function.BooleanSupplier;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.Owner;
import pgnfs.nfs4.state.OwnerSequence;
import pgnfs.nfs4.state.Refusal;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.xdr.XdrWriter;

/**
 * Runs an operation in its owner's sequence, as version 4.0 requires. A session makes that
 * needless.
 */
final class SeqidRunner {
  private SeqidRunner() {}

  /** For an operation whose stateid tells the owner. */
  static void byStateId(Context context, StateId id, int seqid, XdrWriter out, Action action) {
    if (context.minorVersion() > 0) {
      action.run(context, out);
    } else {
      byOwner(
          context,
          context.state().owners().ownerOf(id, context.requester()),
          seqid,
          () -> false,
          out,
          action);
    }
  }

  /**
   * For an operation that names its owner.
   *
   * @param mayRestart tells whether the owner is new, so that any sequence number will do
   */
  static void byOwner(
      Context context,
      Owner owner,
      int seqid,
      BooleanSupplier mayRestart,
      XdrWriter out,
      Action action) {
    if (context.minorVersion() > 0) {
      action.run(context, out);
      return;
    }
    context.requireMayBlock();
    Request.Step step = context.step();
    int request = 31 * step.arguments().crc32c() + step.operation().code();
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
  }

  private static OwnerSequence.Reply capture(Context context, Action action) {
    var results = new XdrWriter();
    try {
      action.run(context, results);
      return new OwnerSequence.Reply(Status.OK, results.toBytes(), context.current().file());
    } catch (RuntimeException e) {
      Refusal refusal = Compound.refusalOf(e);
      return new OwnerSequence.Reply(refusal.status(), refusal.results(), null);
    }
  }
}
