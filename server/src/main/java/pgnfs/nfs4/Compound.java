package pgnfs.nfs4;

import com.google.common.base.Utf8;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.Operation.Trait;
import pgnfs.nfs4.state.Session;
import pgnfs.nfs4.state.Status;
import pgnfs.rpc.CallObserver;
import pgnfs.rpc.RpcLimits;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/**
 * Runs one COMPOUND (RFC 8881 16.2). It starts on an I/O thread. If an operation there would have
 * to wait, it goes on from that operation on a worker.
 */
final class Compound {

  /** The record mark, which a session's limits on size leave out. */
  private static final int RECORD_MARK_BYTES = Integer.BYTES;

  /** Room for an operation's number and status, and for SETATTR's empty bitmap. */
  private static final int FAILURE_BYTES = 3 * Integer.BYTES;

  /** The longest result of an operation that changes a file: that of COPY. */
  private static final int CHANGE_RESULT_BYTES = 40;

  /** Short replies are kept even if the client does not ask, so that any retry of them succeeds. */
  private static final int ALWAYS_CACHED_BYTES = 512;

  private final Request request;
  private final List<Action> actions;
  private final Context context;
  private final CallObserver observer;

  /** When the present operation was first tried. */
  private long stepStart;

  private int start = -1;
  private int countAt;

  Compound(Context context, List<Action> actions, CallObserver observer) {
    this.actions = actions;
    this.context = context;
    this.observer = observer;
    request = context.request;
  }

  void run(XdrWriter out, boolean mayBlock) {
    if (start < 0) {
      stepStart = observer.now();
      start = out.reserveInt();
      countAt = out.writeOpaque(request.tag()).reserveInt();
    }
    context.mayBlock = mayBlock;
    try {
      Refusal.Code status = runSteps(out);
      Bytes replay = replay();
      if (replay != null) {
        out.rewind(start);
        out.writeFixed(replay);
        return;
      }
      out.patch(start, status.code());
      out.patch(countAt, context.stepIndex);
      finishTurn(out);
    } catch (RuntimeException | Error e) {
      Session.Turn turn = context.turn;
      if (turn != null && !turn.isRetry() && (mayBlock || !(e instanceof WouldBlock))) {
        turn.session().finish(turn.slot(), null);
      }
      throw e;
    }
  }

  private @Nullable Bytes replay() {
    return context.turn == null ? null : context.turn.replay();
  }

  /** Frees the slot, leaving the results there if they are to be kept. */
  private void finishTurn(XdrWriter out) {
    Session.Turn turn = context.turn;
    if (turn != null && !turn.isRetry()) {
      int length = out.position() - start;
      boolean keeps = turn.cacheThis() || length <= ALWAYS_CACHED_BYTES;
      turn.session()
          .finish(turn.slot(), keeps ? out.toBytes().slice(start, length).compact() : null);
      context.turn = null;
      context.state.sessions().renew(turn.session());
    }
  }

  private Refusal.Code runSteps(XdrWriter out) {
    if (!Operations.isKnown(request.minorVersion())) {
      return Status.MINOR_VERS_MISMATCH;
    }
    if (!request.tag().isEmpty() && !Utf8.isWellFormed(request.tag().toArray())) {
      return Status.INVAL;
    }
    Refusal.Code status = Status.OK;
    while (status == Status.OK && context.stepIndex < request.steps().size() && replay() == null) {
      Request.Step step = context.step();
      context.call.noteOperation(step.code());
      FileHandle file = context.currentHandle();
      status = runStep(step, out);
      observer.attempted(context.call, file, status.code(), stepStart);
      stepStart = observer.performed(context.call.client(), step.code(), status.code(), stepStart);
      context.stepIndex++;
    }
    return status;
  }

  private Refusal.Code runStep(Request.Step step, XdrWriter out) {
    int mark = out.position();
    Refusal refusal;
    try {
      out.writeInt(step.code()).writeInt(Status.OK.code());
      checkPlace(step.operation());
      checkNeeds(step.operation(), out);

      actions.get(context.stepIndex).run(context, out);
      boolean hasNext = context.stepIndex + 1 < request.steps().size();
      checkRoom(out.position() + (hasNext ? FAILURE_BYTES : 0));
      return Status.OK;
    } catch (WouldBlock e) {
      out.rewind(mark);
      throw e;
    } catch (RuntimeException e) {
      refusal = Status.refusalOf(e);
      context.call.noteObstacle(e instanceof FsException failure ? failure.obstacle() : null);
    }
    out.rewind(mark);
    out.writeInt(step.code()).writeInt(refusal.status().code());
    out.writeFixed(refusal.results());
    if (step.code() == Operation.SETATTR) {
      Bitmap.NONE.write(out);
    }
    return refusal.status();
  }

  /**
   * Applies the rules on where an operation may stand in a session's request (RFC 8881 18.46.3).
   */
  private void checkPlace(Operation operation) {
    if (request.minorVersion() == 0 || operation.code() == Operation.ILLEGAL) {
      return;
    }
    if (context.stepIndex > 0) {
      Refusal.check(context.turn == null || !context.turn.isRetry(), Status.RETRY_UNCACHED_REP);
      Refusal.check(operation.code() != Operation.SEQUENCE, Status.SEQUENCE_POS);
      Refusal.check(operation.code() != Operation.BIND_CONN_TO_SESSION, Status.NOT_ONLY_OP);
    } else if (operation.has(Trait.SESSIONLESS)) {
      Refusal.check(request.count() == 1, Status.NOT_ONLY_OP);
    } else {
      Refusal.check(operation.code() == Operation.SEQUENCE, Status.OP_NOT_IN_SESSION);
    }
  }

  private void checkNeeds(Operation operation, XdrWriter out) {
    if (operation.has(Trait.SAVED)) {
      context.saved().requireRightFlavor();
    }
    if (operation.has(Trait.CURRENT)) {
      Refusal.check(
          context.current().hasRightFlavor() || operation.has(Trait.NEGOTIATES), Status.WRONGSEC);
    }
    if (operation.has(Trait.WRITES)) {
      context.current().requireWritable();
      checkRoom(out.position() + CHANGE_RESULT_BYTES); // Afterwards it would be too late.
    }
  }

  private void checkRoom(int position) {
    int bytes = position - RECORD_MARK_BYTES;
    if (context.turn == null) {
      Refusal.check(bytes <= RpcLimits.MAX_RECORD_BYTES, Status.RESOURCE);
    } else {
      context.turn.session().fore().checkReplySize(bytes, context.turn.cacheThis());
    }
  }
}
