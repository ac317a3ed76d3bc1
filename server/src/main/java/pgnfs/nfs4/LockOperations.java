package pgnfs.nfs4;

import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Delegation.Kind;
import pgnfs.lock.ByteRange;
import pgnfs.nfs4.state.Client;
import pgnfs.nfs4.state.Locks;
import pgnfs.nfs4.state.Owner;
import pgnfs.nfs4.state.Owners;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.StateRef;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The operations on byte-range locks. */
final class LockOperations {
  /** The results of DENIED name the other owner. */
  private static final int DENIAL_BYTES = Wire.MAX_OPAQUE;

  private static final int LAST_TYPE = 4;

  /** A lock as it is sent. Types 1 to 4 are read, write, and each of those with waiting. */
  private record SentLock(int type, boolean reclaims, long offset, long length) {
    /** A length of all ones runs to the end of the file (RFC 8881 18.10.3). */
    ByteRange range() {
      if (length == -1) {
        return new ByteRange(offset, ByteRange.END);
      }
      Refusal.check(Long.compareUnsigned(offset + length, offset) > 0, Status.INVAL);
      return new ByteRange(offset, offset + length - 1);
    }

    Locks.Request request() {
      Refusal.check(type > 0, Status.INVAL);
      return new Locks.Request(range(), type % 2 == 0, type > 2, reclaims);
    }
  }

  private LockOperations() {}

  static Action lock(XdrReader in) {
    var lock =
        new SentLock(in.readAtMost(LAST_TYPE), in.readBoolean(), in.readLong(), in.readLong());
    return Action.returning(
        DENIAL_BYTES, in.readBoolean() ? byNewOwner(in, lock) : byKnownOwner(in, lock));
  }

  static Action test(XdrReader in) {
    var lock = new SentLock(in.readAtMost(LAST_TYPE), false, in.readLong(), in.readLong());
    long clientId = in.readLong();
    Bytes name = in.readOpaque(Wire.MAX_OPAQUE);
    return Action.returning(
        DENIAL_BYTES,
        (context, out) -> {
          Target file = context.regularFile();
          // The holder of a delegation keeps its locks to itself.
          Kind use = lock.request().exclusive() ? Kind.WRITE : Kind.READ;
          file.volume().delegator().recall(file.caller(), file.inode(), use);
          Owner owner = context.state.owners().lockOwnerOrTemporary(context.client(clientId), name);
          context.state.locks().test(owner, file.handle(), lock.request(), context.mayBlock);
        });
  }

  static Action unlock(XdrReader in) {
    int type = in.readAtMost(LAST_TYPE);
    int seqid = in.readInt();
    StateId id = StateId.read(in);
    var lock = new SentLock(type, false, in.readLong(), in.readLong());
    return SeqidRunner.changing(
        id,
        seqid,
        context -> context.state.locks().unlock(context.ref(id, context.current()), lock.range()));
  }

  static Action releaseOwner(XdrReader in) {
    long clientId = in.readLong();
    Bytes name = in.readOpaque(Wire.MAX_OPAQUE);
    return (context, out) ->
        context.state.locks().releaseOwner(context.client(clientId), name, context.requester());
  }

  /** In version 4.0 it counts in the sequences of both the open's owner and the lock's. */
  private static Action byNewOwner(XdrReader in, SentLock lock) {
    int openSeqid = in.readInt();
    StateId openId = StateId.read(in);
    int lockSeqid = in.readInt();
    long clientId = in.readLong();
    Bytes name = in.readOpaque(Wire.MAX_OPAQUE);
    Action action =
        (context, out) -> {
          StateRef open = refForLock(context, openId, lock);
          Owners owners = context.state.owners();
          Locks locks = context.state.locks();
          Client client = context.client(clientId);
          Owner owner = owners.lockOwner(client, name, context.requester(), context.mayBlock);
          Action grant =
              (same, results) ->
                  context.returnStateId(
                      locks.lockFirst(open, owner, lock.request(), context.mayBlock), results);
          SeqidRunner.byOwner(owner, lockSeqid, () -> owners.isNewTo(owner, open.file()), grant)
              .run(context, out);
        };
    return (context, out) -> {
      if (context.minorVersion() == 0) {
        context.state.owners().requireOpen(openId, context.requester());
      }
      SeqidRunner.byStateId(openId, openSeqid, action).run(context, out);
    };
  }

  private static Action byKnownOwner(XdrReader in, SentLock lock) {
    StateId id = StateId.read(in);
    return SeqidRunner.changing(
        id,
        in.readInt(),
        context -> {
          StateRef ref = refForLock(context, id, lock);
          return context.state.locks().lockAgain(ref, lock.request(), context.mayBlock);
        });
  }

  private static StateRef refForLock(Context context, StateId id, SentLock lock) {
    Node file = context.current().requireRegular(context.minorVersion());
    if (lock.request().exclusive()) {
      file.requireWritable();
    }
    return context.ref(id, file);
  }
}
