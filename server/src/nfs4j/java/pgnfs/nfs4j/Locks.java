package pgnfs.nfs4j;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.Set;
import org.dcache.nfs.status.LocksHeldException;
import org.dcache.nfs.util.Opaque;
import org.dcache.nfs.v4.StateOwner;
import org.dcache.nfs.v4.nlm.LockDeniedException;
import org.dcache.nfs.v4.nlm.LockManager;
import org.dcache.nfs.v4.nlm.NlmLock;
import org.dcache.nfs.v4.xdr.clientid4;
import org.dcache.nfs.v4.xdr.nfs4_prot;
import org.dcache.nfs.v4.xdr.nfs_lock_type4;
import org.dcache.nfs.v4.xdr.state_owner4;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.lock.ByteRange;
import pgnfs.lock.LockOwner;
import pgnfs.lock.LockTable;
import pgnfs.lock.RangeLock;

/**
 * nfs4j's byte-range locks, in our table. Its own manager keeps an exclusive lock that its owner
 * has made shared, and miscounts what is left when it merges or splits ranges.
 */
final class Locks implements LockManager {
  /** It never has to yield, since a client is removed as soon as its lease has run out. */
  private record Owner(long clientId, Bytes name) implements LockOwner {
    static Owner of(state_owner4 id) {
      return new Owner(id.clientid.value, Bytes.wrap(id.owner));
    }

    static Owner of(NlmLock lock) {
      return of(lock.getOwner().getRawStateOwner());
    }
  }

  private final Handles handles;
  private final LockTable table;

  /** The object for the owner in its latest lock on each file. Guarded by this. */
  private final Table<Owner, FileHandle, StateOwner> latest = HashBasedTable.create();

  Locks(Handles handles, int limit) {
    this.handles = handles;
    table = new LockTable(limit, Runnable::run); // Nobody waits, so it has nothing to run.
  }

  int count() {
    return table.lockCount();
  }

  /** Forgets an owner, whose name the client may then give to another (RFC 7530 16.37). */
  synchronized void release(state_owner4 id) throws LocksHeldException {
    Owner owner = Owner.of(id);
    Set<FileHandle> files = latest.row(owner).keySet();
    if (files.stream().anyMatch(file -> table.holdsAny(file, owner))) {
      throw new LocksHeldException();
    }
    files.clear();
  }

  /** Tells whether the owner has been granted a lock under a stateid that it may still use. */
  synchronized boolean knows(state_owner4 owner) {
    return latest.containsRow(Owner.of(owner));
  }

  @Override
  public synchronized void lock(Opaque key, NlmLock lock) throws LockDeniedException {
    FileHandle file = fileOf(key);
    denyIf(table.lock(file, wanted(lock)));
    latest.put(Owner.of(lock), file, lock.getOwner());
  }

  @Override
  public void test(Opaque key, NlmLock lock) throws LockDeniedException {
    denyIf(table.conflict(fileOf(key), wanted(lock)));
  }

  @Override
  public void unlock(Opaque key, NlmLock lock) {
    table.unlock(fileOf(key), Owner.of(lock), rangeOf(lock));
  }

  /**
   * Frees the owner's locks, as nfs4j calls this for each lock that a stateid ever had when that
   * ends. Linux gives an owner's name to the next process before it frees the last one's stateid,
   * and only nfs4j's objects tell the two apart.
   */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public synchronized void unlockIfExists(Opaque key, NlmLock lock) {
    FileHandle file = fileOf(key);
    Owner owner = Owner.of(lock);
    if (latest.get(owner, file) == lock.getOwner()) {
      latest.remove(owner, file);
      table.unlock(file, owner, ByteRange.ALL);
    }
  }

  private FileHandle fileOf(Opaque key) {
    return handles.decode(Bytes.wrap(key.toBytes()));
  }

  private static RangeLock wanted(NlmLock lock) {
    int type = lock.getLockType();
    boolean exclusive = type == nfs_lock_type4.WRITE_LT || type == nfs_lock_type4.WRITEW_LT;
    return new RangeLock(Owner.of(lock), rangeOf(lock), exclusive);
  }

  private static ByteRange rangeOf(NlmLock lock) {
    boolean toEnd = lock.getLength() == nfs4_prot.NFS4_UINT64_MAX;
    return new ByteRange(
        lock.getOffset(), toEnd ? ByteRange.END : lock.getOffset() + lock.getLength() - 1);
  }

  private static void denyIf(@Nullable RangeLock conflict) throws LockDeniedException {
    if (conflict == null) {
      return;
    }
    var holder = new state_owner4();
    holder.clientid = new clientid4(conflict.owner().clientId());
    holder.owner = conflict.owner().name().toArray();
    ByteRange range = conflict.range();
    throw new LockDeniedException(
        "locked by another owner",
        new NlmLock(
            new StateOwner(holder, 0),
            conflict.exclusive() ? nfs_lock_type4.WRITE_LT : nfs_lock_type4.READ_LT,
            range.first(),
            range.lengthOr(nfs4_prot.NFS4_UINT64_MAX)));
  }
}
