package pgnfs.nlm;

import java.util.function.Consumer;
import pgnfs.access.ExportDenied;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.handle.BadHandle;
import pgnfs.lock.RangeLock;
import pgnfs.lock.Share;
import pgnfs.lock.TooManyLocks;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** NLM version 4 on the wire (RFC 1813 appendix II). */
record NlmProgram(
    LockAuthorizer authorizer, LockRules rules, HostLocks locks, Shares shares, Callbacks callbacks)
    implements RpcProgram {

  private static final int TEST = 1;
  private static final int LOCK = 2;
  private static final int CANCEL = 3;
  private static final int UNLOCK = 4;
  private static final int TEST_MSG = 6;
  private static final int LOCK_MSG = 7;
  private static final int CANCEL_MSG = 8;
  private static final int UNLOCK_MSG = 9;
  private static final int GRANTED_RES = 15;
  private static final int SHARE = 20;
  private static final int UNSHARE = 21;
  private static final int NM_LOCK = 22;
  private static final int FREE_ALL = 23;

  /** How far each _RES procedure's number lies above that of its _MSG. */
  private static final int MSG_TO_RES = 5;

  /** A cookie, an owner handle, and the numbers around them. */
  private static final int MAX_RESULT_BYTES = 2 * SentLock.MAX_OBJECT_BYTES + 64;

  /** A decoded call. It may write results, which follow the status that it returns. */
  private interface Procedure {
    Status run(XdrWriter out);
  }

  @Override
  public Id id() {
    return new Id(Callbacks.PROGRAM, Callbacks.VERSION);
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    Consumer<XdrWriter> action =
        switch (call.procedure()) {
          case TEST, LOCK, CANCEL, UNLOCK, NM_LOCK -> answering(call, in);
          case TEST_MSG, LOCK_MSG, CANCEL_MSG, UNLOCK_MSG -> message(call, answering(call, in));
          // A share's results end with a sequence number, which no client uses.
          case SHARE, UNSHARE -> answering(call, in).andThen(out -> out.writeInt(0));
          case GRANTED_RES -> grantAnswered(call, in);
          case FREE_ALL -> freeAll(call, in);
          // The others are what a server sends to a client.
          default -> throw RpcError.procedureUnavailable();
        };
    // Run twice, a LOCK or an UNLOCK could undo a later one.
    Task.Mode mode = call.procedure() == TEST ? Task.Mode.BLOCKING : Task.Mode.ONCE;
    return new Task(mode, MAX_RESULT_BYTES, (out, mayBlock) -> action.accept(out));
  }

  /** Decodes a procedure whose results start with its cookie and a status. */
  private Consumer<XdrWriter> answering(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    Procedure procedure =
        switch (call.procedure()) {
          case TEST, TEST_MSG -> test(call, in);
          case LOCK -> lock(call, in, LockRequest.Style.CALL);
          case LOCK_MSG -> lock(call, in, LockRequest.Style.MESSAGE);
          case NM_LOCK -> lock(call, in, LockRequest.Style.UNMONITORED);
          case CANCEL, CANCEL_MSG -> cancel(call, in);
          case UNLOCK, UNLOCK_MSG -> unlock(call, SentLock.read(call, in));
          default -> share(call, SentShare.read(call, in));
        };
    return out ->
        out.patch(out.writeOpaque(cookie).reserveInt(), attempt(call, procedure, out).code());
  }

  private Procedure test(RpcCall call, XdrReader in) {
    boolean exclusive = in.readBoolean();
    SentLock lock = SentLock.read(call, in);
    return out -> {
      Target file = authorizer.toLock(call, lock.handle(), false);
      RangeLock conflict = rules.test(file, lock.wanted(exclusive));
      if (conflict == null) {
        return Status.GRANTED;
      }
      out.writeBoolean(conflict.exclusive()).writeInt(conflict.owner().processId());
      out.writeOpaque(conflict.owner().name());
      out.writeLong(conflict.range().first()).writeLong(conflict.range().lengthOr(0));
      return Status.DENIED;
    };
  }

  private Procedure lock(RpcCall call, XdrReader in, LockRequest.Style style) {
    LockRequest sent = LockRequest.read(call, in, style);
    return out -> rules.lock(authorizer.toLock(call, sent.lock().handle(), sent.exclusive()), sent);
  }

  private Procedure cancel(RpcCall call, XdrReader in) {
    in.readBoolean(); // Whether the request blocks, which any that waits does.
    boolean exclusive = in.readBoolean();
    SentLock lock = SentLock.read(call, in);
    return out -> locks.cancel(authorizer.toRelease(call, lock.handle()), lock.wanted(exclusive));
  }

  private Procedure unlock(RpcCall call, SentLock lock) {
    return out -> {
      locks.unlock(authorizer.toRelease(call, lock.handle()), lock.owner(), lock.range());
      return Status.GRANTED;
    };
  }

  private Consumer<XdrWriter> grantAnswered(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    boolean accepted = in.readInt() == Status.GRANTED.code();
    return ifKnown(call, () -> locks.answerOffer(call.client(), cookie, accepted));
  }

  private Procedure share(RpcCall call, SentShare sent) {
    return out -> {
      if (call.procedure() == UNSHARE) {
        shares.unshare(authorizer.toRelease(call, sent.handle()), sent);
        return Status.GRANTED;
      }
      Target file = authorizer.toLock(call, sent.handle(), sent.share().allows(Share.WRITE));
      Hold bar = file.volume().delegator().bar(file.inode(), sent.share().use());
      try (bar) {
        if (!sent.reclaims()) {
          file.volume().delegator().recall(file.caller(), file.inode(), sent.share().use());
        }
        return shares.share(file.handle(), sent, call.connection().local());
      }
    };
  }

  private Consumer<XdrWriter> freeAll(RpcCall call, XdrReader in) {
    HostId host = HostId.read(call, in);
    return ifKnown(call, () -> locks.freeAll(host));
  }

  /** Sends a procedure's results as a call, and leaves the reply empty. */
  private Consumer<XdrWriter> message(RpcCall call, Consumer<XdrWriter> procedure) {
    return ifKnown(
        call,
        () -> {
          var results = new XdrWriter();
          procedure.accept(results);
          callbacks.sendResults(call, call.procedure() + MSG_TO_RES, results.toBytes());
        });
  }

  /** A procedure with no results has no way to refuse, so a stranger's call is ignored. */
  private Consumer<XdrWriter> ifKnown(RpcCall call, Runnable procedure) {
    return out -> {
      if (authorizer.knows(call)) {
        procedure.run();
      }
    };
  }

  private static Refusal.Code attempt(RpcCall call, Procedure procedure, XdrWriter out) {
    try {
      return procedure.run(out);
    } catch (Refusal e) {
      return e.status();
    } catch (TooManyLocks e) {
      return Status.DENIED_NOLOCKS;
    } catch (BadHandle e) {
      return Status.STALE_FH;
    } catch (ExportDenied e) {
      return Status.FAILED;
    } catch (FsException e) {
      call.noteObstacle(e.obstacle());
      return switch (Refusal.errorOf(e)) {
        case STALE -> Status.STALE_FH;
        case BUSY -> Status.DENIED_GRACE_PERIOD; // The only answer that makes a client try again.
        default -> Status.FAILED;
      };
    }
  }
}
