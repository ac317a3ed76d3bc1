package pgnfs.nfs4j;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.nfsstat;
import org.dcache.nfs.status.AccessException;
import org.dcache.nfs.status.DelayException;
import org.dcache.nfs.status.GraceException;
import org.dcache.nfs.status.NoEntException;
import org.dcache.nfs.status.NoGraceException;
import org.dcache.nfs.status.RoFsException;
import org.dcache.nfs.v4.CompoundContext;
import org.dcache.nfs.v4.MDSOperationExecutor;
import org.dcache.nfs.v4.NFS4Client;
import org.dcache.nfs.v4.NFS4State;
import org.dcache.nfs.v4.NFSv41Session;
import org.dcache.nfs.v4.NFSv4StateHandler;
import org.dcache.nfs.v4.xdr.SECINFO4resok;
import org.dcache.nfs.v4.xdr.createhow4;
import org.dcache.nfs.v4.xdr.createmode4;
import org.dcache.nfs.v4.xdr.creatverfattr;
import org.dcache.nfs.v4.xdr.nfs4_prot;
import org.dcache.nfs.v4.xdr.nfs_argop4;
import org.dcache.nfs.v4.xdr.nfs_opnum4;
import org.dcache.nfs.v4.xdr.nfs_resop4;
import org.dcache.nfs.v4.xdr.open_claim_type4;
import org.dcache.nfs.v4.xdr.stateid4;
import org.dcache.nfs.v4.xdr.verifier4;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.fs.Hold;
import pgnfs.fs.Unavailable;
import pgnfs.lock.TooManyLocks;
import pgnfs.nfs4.state.StateLimits;
import pgnfs.rpc.CallObserver;
import pgnfs.state.Refusal;

/** nfs4j's NFSv4 operations, with what storage and the export rules need before and after them. */
final class Operations extends MDSOperationExecutor {
  private static final Logger LOG = LoggerFactory.getLogger(Operations.class);

  /** An operation that is bound to fail. nfs4j has not seen its arguments. */
  static final class Refused extends nfs_argop4 {
    private final Refusal.Code status;

    Refused(int code, Refusal.Code status) {
      argop = code;
      this.status = status;
    }
  }

  private static final int PRESERVE_UNLINKED = 8; // RFC 8881 18.16.2

  private final Namespace namespace;
  private final Locks locks;
  private final StateLimits limits;
  private final Bytes identity;
  private final CallObserver observer;
  private final AtomicInteger opens = new AtomicInteger();
  private volatile boolean stopping;

  Operations(
      Namespace namespace, Locks locks, StateLimits limits, Bytes identity, CallObserver observer) {
    this.namespace = namespace;
    this.locks = locks;
    this.limits = limits;
    this.identity = identity;
    this.observer = observer;
  }

  int openCount() {
    return opens.get();
  }

  /** Keeps open files that have no name, so that their clients can reclaim them after a restart. */
  void keepHolds() {
    stopping = true;
  }

  /**
   * Removes the clients whose lease has run out. nfs4j serves them no more, but would keep their
   * locks, and refuse to know them anew, for up to four more leases.
   */
  void expireClients(NFSv4StateHandler state) {
    if (!stopping) {
      for (NFS4Client client : state.getClients()) {
        if (!client.isLeaseValid()) {
          if (client.hasState()) {
            LOG.warn(
                "Client {} let its lease run out, and has lost its opens and locks.",
                Bytes.wrap(client.getOwnerId()));
          }
          state.removeClient(client);
        }
      }
    }
  }

  @Override
  public nfs_resop4 execute(CompoundContext context, nfs_argop4 operation) throws IOException {
    long start = observer.now();
    nfs_resop4 result = perform(context, operation);
    observer.performed(
        Call.current().origin().address(), operation.argop, result.getStatus(), start);
    return result;
  }

  private nfs_resop4 perform(CompoundContext context, nfs_argop4 operation) throws IOException {
    if (operation instanceof Refused refused) {
      return failure(operation, refused.status.code());
    }
    try {
      Call.current().reportsVerifier = true;
      before(context, operation);
      nfs_resop4 result = super.execute(context, operation);
      if (result.getStatus() == nfsstat.NFS_OK) {
        after(context, result);
      } else {
        afterFailure(context, operation, result);
      }
      return result;
    } catch (ChimeraNFSException e) {
      return failure(operation, e.getStatus());
    } catch (TooManyLocks e) {
      return failure(operation, nfsstat.NFSERR_DELAY);
    } catch (Unavailable e) {
      throw new Call.Abandoned(e);
    }
  }

  private void before(CompoundContext context, nfs_argop4 operation) throws IOException {
    NFSv4StateHandler state = context.getStateHandler();
    switch (operation.argop) {
      case nfs_opnum4.OP_SETCLIENTID, nfs_opnum4.OP_EXCHANGE_ID -> {
        if (!namespace.admitsAnywhere()) {
          throw new AccessException();
        }
        expireClients(state);
        requireRoom(state.getClients().size(), limits.clients());
      }
      case nfs_opnum4.OP_OPEN -> {
        requireRoom(opens.get(), limits.states());
        // nfs4j holds back only an open by name, and no lock (RFC 8881 8.4.2.1).
        if (operation.opopen.claim.claim == open_claim_type4.CLAIM_FH) {
          requireNoGrace(context);
          // Linux opens a cached name by its handle, and looks it up again on this error.
          if (!Namespace.isRoot(context.currentInode())
              && namespace.use(
                  context.currentInode(), it -> it.volume().wasRemovedOutside(it.inode()))) {
            throw new NoEntException();
          }
        }
        guard(operation.opopen.openhow.how);
      }
      case nfs_opnum4.OP_LOCK -> {
        if (!operation.oplock.reclaim) {
          requireNoGrace(context);
        } else if (context.getSession() == null) {
          throw new NoGraceException();
        } else {
          context.getSession().getClient().wantReclaim();
        }
      }
      case nfs_opnum4.OP_RELEASE_LOCKOWNER -> {
        if (context.getMinorversion() == 0) {
          locks.release(operation.oprelease_lockowner.lock_owner);
        }
      }
      default -> {}
    }
  }

  private void after(CompoundContext context, nfs_resop4 result) throws IOException {
    switch (result.resop) {
      // Locks and closes never reach the file system, so the handle is checked here.
      case nfs_opnum4.OP_PUTFH -> namespace.check(context.currentInode());
      case nfs_opnum4.OP_OPEN -> {
        hold(context, result.opopen.resok4.stateid);
        if (context.getMinorversion() > 0) {
          // Without it, Linux takes an open file whose last name is gone to be stale.
          result.opopen.resok4.rflags.value |= PRESERVE_UNLINKED;
        }
      }
      case nfs_opnum4.OP_WRITE -> result.opwrite.resok4.writeverf = verifier();
      case nfs_opnum4.OP_COMMIT -> result.opcommit.resok4.writeverf = verifier();
      case nfs_opnum4.OP_COPY -> result.opcopy.cr_resok4.cr_response.wr_writeverf = verifier();
      case nfs_opnum4.OP_SECINFO -> keepFirst(result.opsecinfo.resok4);
      case nfs_opnum4.OP_SECINFO_NO_NAME -> keepFirst(result.opsecinfo_no_name.resok4);
      case nfs_opnum4.OP_EXCHANGE_ID -> {
        // nfs4j names a server by its address, which a failover may change.
        result.opexchange_id.eir_resok4.eir_server_owner.so_major_id = identity.toArray();
        result.opexchange_id.eir_resok4.eir_server_scope = identity.toArray();
      }
      default -> {}
    }
  }

  private void afterFailure(CompoundContext context, nfs_argop4 operation, nfs_resop4 result)
      throws IOException {
    if (context.getMinorversion() == 0) {
      OwnerSequences.afterFailure(context, operation, result.getStatus(), locks);
    }
    // nfs4j has only missed the volume in its list. Asking the rules logs a refusal.
    if (result.getStatus() == nfsstat.NFSERR_NOENT
        && operation.argop == nfs_opnum4.OP_LOOKUP
        && Namespace.isRoot(context.currentInode())) {
      namespace.admits(Wire.text(Bytes.wrap(operation.oplookup.objname.value)));
    }
    // nfs4j learns only that the caller may not write, and not why.
    if (result.getStatus() == nfsstat.NFSERR_ACCESS
        && asksToWrite(operation)
        && namespace.isReadOnly(context.currentInode())) {
      throw new RoFsException();
    }
  }

  private static boolean asksToWrite(nfs_argop4 operation) {
    return operation.argop == nfs_opnum4.OP_WRITE
        || (operation.argop == nfs_opnum4.OP_OPEN
            && (operation.opopen.share_access.value & nfs4_prot.OPEN4_SHARE_ACCESS_WRITE) != 0);
  }

  /** Keeps a newly opened file usable until it is closed, even if it loses its last name. */
  private void hold(CompoundContext context, stateid4 id) throws IOException {
    if (id.seqid != 1) {
      return;
    }
    NFS4State open = context.getStateHandler().getClientIdByStateId(id).state(id);
    Hold hold = namespace.use(context.currentInode(), it -> it.volume().hold(it.inode()));
    opens.incrementAndGet();
    open.addDisposeListener(
        closed -> {
          opens.decrementAndGet();
          if (!stopping) {
            hold.close();
          }
        });
  }

  /** nfs4j opens a file that exists unless the create is exclusive, and ignores that verifier. */
  private static void guard(@Nullable createhow4 how) {
    if (how != null && how.mode == createmode4.GUARDED4) {
      how.mode = createmode4.EXCLUSIVE4_1;
      how.ch_createboth = new creatverfattr();
      how.ch_createboth.cva_attrs = how.createattrs;
    }
  }

  private static void requireNoGrace(CompoundContext context) throws GraceException {
    NFSv41Session session = context.getSession();
    if (context.getStateHandler().isGracePeriod()
        || (session != null && session.getClient().needReclaim())) {
      throw new GraceException();
    }
  }

  private static void requireRoom(int count, int limit) throws DelayException {
    if (count >= limit) {
      throw new DelayException();
    }
  }

  /** nfs4j repeats the one flavor for each volume. */
  private static void keepFirst(SECINFO4resok flavors) {
    flavors.value = Arrays.copyOf(flavors.value, Math.min(flavors.value.length, 1));
  }

  private static verifier4 verifier() {
    return new verifier4(Call.current().verifierBytes());
  }

  private static nfs_resop4 failure(nfs_argop4 operation, int status) {
    nfs_resop4 result = nfs_resop4.resopFor(operation.argop);
    result.setStatus(status);
    return result;
  }
}
