package pgnfs.nfs4j;

import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.nfsstat;
import org.dcache.nfs.v4.CompoundContext;
import org.dcache.nfs.v4.xdr.locker4;
import org.dcache.nfs.v4.xdr.nfs_argop4;
import org.dcache.nfs.v4.xdr.nfs_opnum4;
import org.dcache.nfs.v4.xdr.seqid4;
import org.dcache.nfs.v4.xdr.state_owner4;
import org.dcache.nfs.v4.xdr.stateid4;

/**
 * Keeps nfs4j's count of an NFSv4.0 owner's requests in step with the client's after a failure.
 * Otherwise the next request is BAD_SEQID, on which Linux gives up the owner's locks.
 */
final class OwnerSequences {
  private OwnerSequences() {}

  static void afterFailure(CompoundContext context, nfs_argop4 operation, int status, Locks locks)
      throws ChimeraNFSException {
    if (status == nfsstat.NFSERR_OLD_STATEID) {
      countOld(context, operation);
    } else if (status == nfsstat.NFSERR_DENIED
        && operation.argop == nfs_opnum4.OP_LOCK
        && operation.oplock.locker.new_lock_owner) {
      // Linux releases no owner that never got a lock, and starts the next of that name at zero.
      state_owner4 owner = operation.oplock.locker.open_owner.lock_owner;
      if (!locks.knows(owner)) {
        context.getStateHandler().getConfirmedClient(owner.clientid).releaseOwner(owner.owner);
      }
    }
  }

  /** An old stateid uses up a number (RFC 7530 9.1.7), but nfs4j refuses it before it counts. */
  private static void countOld(CompoundContext context, nfs_argop4 operation)
      throws ChimeraNFSException {
    switch (operation.argop) {
      case nfs_opnum4.OP_CLOSE ->
          count(context, operation.opclose.open_stateid, operation.opclose.seqid);
      case nfs_opnum4.OP_OPEN_DOWNGRADE ->
          count(context, operation.opopen_downgrade.open_stateid, operation.opopen_downgrade.seqid);
      case nfs_opnum4.OP_LOCK -> {
        locker4 locker = operation.oplock.locker;
        if (locker.new_lock_owner) {
          count(context, locker.open_owner.open_stateid, locker.open_owner.open_seqid);
        } else {
          count(context, locker.lock_owner.lock_stateid, locker.lock_owner.lock_seqid);
        }
      }
      default -> {}
    }
  }

  private static void count(CompoundContext context, stateid4 id, seqid4 number)
      throws ChimeraNFSException {
    context
        .getStateHandler()
        .getClientIdByStateId(id)
        .state(id)
        .getStateOwner()
        .acceptAsNextSequence(number);
  }
}
