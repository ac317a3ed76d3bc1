package pgnfs.wire;

import static java.util.Objects.requireNonNull;

import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/** An open with an owner of its own and one lock owner. It keeps their stateids and sequences. */
public final class OpenFile {
  /** The errors of these tests that leave a sequence where it was (RFC 7530 9.1.7). */
  private static final Set<Nfs4Status> UNCOUNTED =
      EnumSet.of(Nfs4Status.BAD_STATEID, Nfs4Status.BAD_SEQID, Nfs4Status.RESOURCE);

  private final Nfs4Client client;
  private final Bytes owner;
  private final Bytes lockOwner;
  private final Bytes handle;
  private final AtomicInteger openSeqid = new AtomicInteger(1);
  private final AtomicInteger lockSeqid = new AtomicInteger(1);
  private Stateid id;
  private @Nullable Stateid lockId;

  OpenFile(Nfs4Client client, Bytes current, Bytes how, int access, int deny) {
    this.client = client;
    owner = client.newOwner();
    lockOwner = client.newOwner();
    Op<StateOps.Granted> open = StateOps.open(0, client.undelegated(access), deny, owner, how);
    Nfs4Reply reply = client.send(FileOps.putfh(current), open, FileOps.GETFH);
    handle = reply.get(FileOps.GETFH);
    id = reply.get(open).id();
    if (reply.get(open).needsConfirmation()) {
      id = client.on(handle, StateOps.openConfirm(openSeqid.getAndIncrement(), id));
    }
  }

  public Bytes handle() {
    return handle;
  }

  public Stateid id() {
    return id;
  }

  public Bytes owner() {
    return owner;
  }

  /** Returns the sequence number that the open's owner must send next in version 4.0. */
  public int seqid() {
    return openSeqid.get();
  }

  public int lockSeqid() {
    return lockSeqid.get();
  }

  public Stateid lockId() {
    return requireNonNull(lockId);
  }

  public Bytes lockOwner() {
    return lockOwner;
  }

  public String read() {
    return client.on(handle, FileOps.read(id, 0, 1 << 16)).text();
  }

  public OpenFile write(long offset, String text) {
    client.on(handle, FileOps.write(id, offset, text));
    return this;
  }

  /** Opens the file once more as the same owner. */
  public void upgrade(Bytes current, Bytes how, int access, int deny) {
    id =
        inTurn(
                current,
                openSeqid,
                seqid -> StateOps.open(seqid, client.undelegated(access), deny, owner, how))
            .id();
  }

  public void downgrade(int access, int deny) {
    id = inTurn(handle, openSeqid, seqid -> StateOps.openDowngrade(seqid, id, access, deny));
  }

  public void close() {
    id = inTurn(handle, openSeqid, seqid -> StateOps.close(seqid, id));
  }

  public OpenFile lock(int type, long offset, long length) {
    return takeLock(type, false, offset, length);
  }

  public OpenFile lockAll() {
    return lock(StateOps.EXCLUSIVE, 0, StateOps.TO_END);
  }

  public OpenFile reclaimLock() {
    return takeLock(StateOps.EXCLUSIVE, true, 0, StateOps.TO_END);
  }

  public OpenFile reclaimLock(long offset, long length) {
    return takeLock(StateOps.EXCLUSIVE, true, offset, length);
  }

  public void unlock(long offset, long length) {
    lockId = inTurn(handle, lockSeqid, seqid -> StateOps.locku(seqid, lockId(), offset, length));
  }

  private OpenFile takeLock(int type, boolean reclaims, long offset, long length) {
    Stateid known = lockId;
    IntFunction<Bytes> locker =
        seqid ->
            known == null
                ? StateOps.newLocker(seqid, id, lockOwner)
                : StateOps.knownLocker(seqid, known);
    lockId =
        inTurn(
            handle,
            known == null ? openSeqid : lockSeqid,
            seqid -> StateOps.lock(type, reclaims, offset, length, locker.apply(seqid)));
    return this;
  }

  private <T> T inTurn(Bytes current, AtomicInteger seqid, IntFunction<Op<T>> operation) {
    Op<T> op = operation.apply(seqid.get());
    Nfs4Reply reply = client.send(FileOps.putfh(current), op);
    if (!UNCOUNTED.contains(reply.status())) {
      seqid.incrementAndGet();
    }
    return reply.get(op);
  }
}
