package pgnfs.nlm;

import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.ExportDenied;
import pgnfs.base.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.handle.BadHandle;
import pgnfs.handle.FileHandle;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.state.ByteRange;
import pgnfs.state.RangeLock;
import pgnfs.state.Share;
import pgnfs.state.TooManyLocks;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** NLM version 4 on the wire (RFC 1813 appendix II). */
record NlmProgram(LockAuthorizer authorizer, LockRules locks, Shares shares, Callbacks callbacks)
    implements RpcProgram {
  private static final Logger LOG = LoggerFactory.getLogger(NlmProgram.class);

  static final int NUMBER = 100_021;
  static final int VERSION = 4;

  private static final int TEST = 1;
  private static final int LOCK = 2;
  private static final int CANCEL = 3;
  private static final int UNLOCK = 4;
  static final int GRANTED = 5;
  private static final int TEST_MSG = 6;
  private static final int LOCK_MSG = 7;
  private static final int CANCEL_MSG = 8;
  private static final int UNLOCK_MSG = 9;
  static final int GRANTED_MSG = 10;
  private static final int GRANTED_RES = 15;
  private static final int SHARE = 20;
  private static final int UNSHARE = 21;
  private static final int NM_LOCK = 22;
  private static final int FREE_ALL = 23;

  /** How far each _RES procedure's number lies above that of its _MSG. */
  private static final int MSG_TO_RES = 5;

  /** A cookie, an owner handle, and the numbers around them. */
  private static final int MAX_RESULT_BYTES = 2 * SentLock.MAX_OBJECT_BYTES + 64;

  /** A decoded call, which writes its results when it runs. */
  private interface Action {
    void run(XdrWriter out);
  }

  @Override
  public int number() {
    return NUMBER;
  }

  @Override
  public int version() {
    return VERSION;
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    Action action =
        switch (call.procedure()) {
          case TEST -> test(call, in);
          case LOCK -> lock(call, in, LockRequest.Style.CALL);
          case CANCEL -> cancel(call, in);
          case UNLOCK -> unlock(call, in);
          case TEST_MSG -> message(call, test(call, in));
          case LOCK_MSG -> message(call, lock(call, in, LockRequest.Style.MESSAGE));
          case CANCEL_MSG -> message(call, cancel(call, in));
          case UNLOCK_MSG -> message(call, unlock(call, in));
          case GRANTED_RES -> grantAnswered(call, in);
          case SHARE, UNSHARE -> share(call, in);
          case NM_LOCK -> lock(call, in, LockRequest.Style.UNMONITORED);
          case FREE_ALL -> freeAll(call, in);
          // The others are what a server sends to a client.
          default -> throw RpcError.procedureUnavailable();
        };
    // Run twice, a LOCK or an UNLOCK could undo a later one.
    Task.Mode mode = call.procedure() == TEST ? Task.Mode.BLOCKING : Task.Mode.ONCE;
    return new Task(mode, MAX_RESULT_BYTES, (out, mayBlock) -> action.run(out));
  }

  private Action test(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    boolean exclusive = in.readBoolean();
    SentLock lock = SentLock.read(call, in);
    return results(
        cookie,
        out -> {
          FileHandle file = authorizer.toLock(call, lock.handle(), false).handle();
          RangeLock conflict =
              locks.test(file, new RangeLock(lock.owner(), lock.range(), exclusive));
          if (conflict == null) {
            return Status.GRANTED;
          }
          ByteRange range = conflict.range();
          out.writeBoolean(conflict.exclusive()).writeInt(conflict.owner().processId());
          out.writeOpaque(conflict.owner().name()).writeLong(range.first());
          out.writeLong(range.last() == ByteRange.END ? 0 : range.last() - range.first() + 1);
          return Status.DENIED;
        });
  }

  private Action lock(RpcCall call, XdrReader in, LockRequest.Style style) {
    Bytes cookie = SentLock.readObject(in);
    LockRequest request = LockRequest.read(call, in, style);
    return results(
        cookie,
        out ->
            locks.lock(
                authorizer.toLock(call, request.lock().handle(), request.exclusive()), request));
  }

  private Action cancel(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    in.readBoolean(); // Whether the request blocks, which any that waits does.
    boolean exclusive = in.readBoolean();
    SentLock lock = SentLock.read(call, in);
    return results(
        cookie,
        out ->
            locks
                .hostLocks()
                .cancel(
                    authorizer.toRelease(call, lock.handle()),
                    lock.owner(),
                    lock.range(),
                    exclusive));
  }

  private Action unlock(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    SentLock lock = SentLock.read(call, in);
    return results(
        cookie,
        out -> {
          locks
              .hostLocks()
              .unlock(authorizer.toRelease(call, lock.handle()), lock.owner(), lock.range());
          return Status.GRANTED;
        });
  }

  private Action grantAnswered(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    boolean accepted = in.readInt() == Status.GRANTED.code();
    return ifKnown(call, () -> locks.hostLocks().answerOffer(call.client(), cookie, accepted));
  }

  private Action share(RpcCall call, XdrReader in) {
    Bytes cookie = SentLock.readObject(in);
    SentShare sent = SentShare.read(call, in);
    Action results =
        results(
            cookie,
            out -> {
              if (call.procedure() == UNSHARE) {
                shares.unshare(authorizer.toRelease(call, sent.handle()), sent);
                return Status.GRANTED;
              }
              boolean writes = sent.share().allows(Share.WRITE);
              return shares.share(
                  authorizer.toLock(call, sent.handle(), writes).handle(),
                  sent,
                  call.connection().local());
            });
    return out -> {
      results.run(out);
      out.writeInt(0); // The sequence number, which no client uses.
    };
  }

  private Action freeAll(RpcCall call, XdrReader in) {
    HostId host = HostId.read(call, in);
    return ifKnown(call, () -> locks.hostLocks().freeAll(host));
  }

  /** Sends a procedure's results as a call, and leaves the reply empty. */
  private Action message(RpcCall call, Action procedure) {
    return ifKnown(
        call,
        () -> {
          var results = new XdrWriter();
          procedure.run(results);
          callbacks.sendResults(call, call.procedure() + MSG_TO_RES, results.toBytes());
        });
  }

  /** A procedure with no results has no way to refuse, so a stranger's call is ignored. */
  private Action ifKnown(RpcCall call, Runnable procedure) {
    return out -> {
      if (authorizer.knows(call)) {
        procedure.run();
      }
    };
  }

  /** Writes the cookie and the procedure's status, before whatever the procedure writes. */
  private static Action results(Bytes cookie, Function<XdrWriter, Status> procedure) {
    return out -> {
      int status = out.writeOpaque(cookie).reserveInt();
      out.patch(status, attempt(procedure, out).code());
    };
  }

  private static Status attempt(Function<XdrWriter, Status> procedure, XdrWriter out) {
    try {
      return procedure.apply(out);
    } catch (Refusal e) {
      return e.status();
    } catch (TooManyLocks e) {
      return Status.DENIED_NOLOCKS;
    } catch (BadHandle e) {
      return Status.STALE_FH;
    } catch (ExportDenied e) {
      return Status.FAILED;
    } catch (FsException e) {
      if (e.error() == FsError.IO) {
        LOG.error("A call failed in storage.", e);
      }
      return e.error() == FsError.STALE ? Status.STALE_FH : Status.FAILED;
    }
  }
}
