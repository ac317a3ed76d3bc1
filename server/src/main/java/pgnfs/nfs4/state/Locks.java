package pgnfs.nfs4.state;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ByteRange;
import pgnfs.lock.Claim;
import pgnfs.lock.RangeLock;
import pgnfs.lock.Share;
import pgnfs.lock.TooManyLocks;
import pgnfs.state.FileStates;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/** Byte-range locks as NFSv4 knows them: by stateid, within an open, and subject to grace. */
public record Locks(Clients clients, StateIds ids, FileStates states, LockNotices notices) {
  private static final int READ_LT = 1;
  private static final int WRITE_LT = 2;

  /**
   * What a LOCK asks for.
   *
   * @param waits whether the client's process is blocked, and so would like to hear when to retry
   */
  public record Request(ByteRange range, boolean exclusive, boolean waits, boolean reclaims) {}

  /** LOCK by an owner that presents an open's stateid (RFC 8881 18.10). */
  public StateId lockFirst(StateRef openRef, Owner owner, Request request, boolean mayBlock) {
    return lock(mayBlock, request, () -> firstState(openRef, owner));
  }

  private Wanted firstState(StateRef openRef, Owner owner) {
    Open open = ids.usable(openRef, Open.class);
    Refusal.check(open.owner.client.equals(owner.client), Status.BAD_STATEID);
    Refusal.check(owner.equals(owner.client.lockOwners.get(owner.name())), Status.DELAY);
    State known = owner.states.get(open.file);
    if (known == null) {
      clients.requireRoomForState(owner.client);
      return new Wanted(new LockState(owner, open), open);
    }
    if (clients.table.holdsLocks(known)
        || Objects.equals(known.open().owner.principal, open.owner.principal)) {
      openRef.requester().checkUses(known.open().owner);
      return new Wanted((LockState) known, open);
    }
    // This empty state is left from another user who had the owner's name. Removing it may
    // remove the owner too, so the client must send the request again.
    clients.table.remove(known);
    throw new Refusal(Status.DELAY);
  }

  /** LOCK by an owner that presents its own stateid. */
  public StateId lockAgain(StateRef ref, Request request, boolean mayBlock) {
    return lock(
        mayBlock,
        request,
        () -> {
          LockState state = ids.usable(ref, LockState.class);
          return new Wanted(state, state.open());
        });
  }

  /** LOCKT (RFC 8881 18.11). */
  public void test(Owner owner, FileHandle file, Request request, boolean mayBlock) {
    Refusal.check(!clients.grace.isActive(), Status.GRACE);
    var wanted = new RangeLock(owner, request.range(), request.exclusive());
    RangeLock other = states.liveConflict(file, wanted, mayBlock);
    if (other != null) {
      throw denial(other);
    }
  }

  /** LOCKU (RFC 8881 18.12). */
  public StateId unlock(StateRef ref, ByteRange range) {
    synchronized (clients) {
      LockState state = ids.usable(ref, LockState.class);
      try {
        states.locks().unlock(state.file, state.owner, range);
      } catch (TooManyLocks e) {
        throw new Refusal(Clients.shortage(state.owner.client.key.kind()));
      }
      return state.advance();
    }
  }

  /** RELEASE_LOCKOWNER (RFC 7530 16.37). */
  public void releaseOwner(Client client, Bytes name, Requester requester) {
    synchronized (clients) {
      Owner owner = client.lockOwners.get(name);
      if (owner != null) {
        owner.states.values().forEach(state -> requester.checkUses(state.open().owner));
        Refusal.check(
            owner.states.values().stream().noneMatch(clients.table::holdsLocks), Status.LOCKS_HELD);
        clients.table.remove(client.lockOwners, owner);
      }
    }
  }

  /** FREE_STATEID (RFC 8881 18.38). */
  public void free(Client client, StateId id, Requester requester) {
    synchronized (clients) {
      DelegationState delegation = clients.delegations.named(id, client);
      if (delegation != null) {
        Refusal.check(!delegation.isLive(), Status.LOCKS_HELD);
        clients.delegations.remove(delegation);
        return;
      }
      State state = ids.current(id, client, requester);
      Refusal.check(
          state instanceof LockState && !clients.table.holdsLocks(state), Status.LOCKS_HELD);
      clients.table.remove(state);
    }
  }

  /**
   * The state that a lock will belong to, which may be new, and the open that it was asked under.
   */
  private record Wanted(LockState state, Open open) {}

  /** Either the new stateid, or the lock that was wanted and the one in its way. */
  private record Outcome(
      @Nullable StateId id, FileHandle file, RangeLock wanted, @Nullable RangeLock conflict) {}

  private StateId lock(boolean mayBlock, Request request, Supplier<Wanted> finder) {
    while (true) {
      Outcome outcome =
          clients.runExpiringObstacles(mayBlock, () -> attempt(finder.get(), request, mayBlock));
      Owner owner = (Owner) outcome.wanted().owner();
      if (outcome.conflict() == null) {
        if (!request.reclaims()) {
          clients.liftRestriction(owner.client, mayBlock);
        }
        return requireNonNull(outcome.id());
      }
      if (!mayBlock) {
        throw new WouldBlock();
      }
      if (!outcome.conflict().owner().yieldIfLapsed()) {
        Refusal.check(!request.reclaims(), Status.RECLAIM_CONFLICT);
        if (request.waits()) {
          notices.await(outcome.file(), outcome.wanted());
        } else {
          synchronized (clients) {
            clients.table.dropIfUnused(owner);
          }
        }
        throw denial(outcome.conflict());
      }
    }
  }

  private Outcome attempt(Wanted target, Request request, boolean mayBlock) {
    LockState state = target.state();
    Client client = state.owner.client;
    Claim claim = Claim.ofLock(state.file, request.range());
    if (request.reclaims()) {
      clients.admitReclaim(client, claim);
    } else {
      Refusal.check(!clients.grace.isActive(), Status.GRACE);
      Refusal.check(client.reclaimComplete || !client.hasSessions(), Status.GRACE);
      // Move to a worker now if need be, as the call cannot run again once it has the lock.
      clients.requireMayLift(client, mayBlock);
    }
    int access = request.exclusive() ? Share.WRITE : Share.READ;
    Refusal.check(target.open().share().allows(access), Status.OPENMODE);
    var wanted = new RangeLock(state.owner, request.range(), request.exclusive());
    try {
      RangeLock conflict = states.locks().lock(state.file, wanted);
      if (conflict != null) {
        return new Outcome(null, state.file, wanted, conflict);
      }
    } catch (TooManyLocks e) {
      clients.requireRoom(false, Clients.shortage(client.key.kind()));
    }
    if (request.reclaims()) {
      clients.grace.noteReclaimed(client.key, claim);
    }
    if (state.seqid == 0) {
      clients.table.add(state);
    }
    state.owner.confirmed = true;
    return new Outcome(state.advance(), state.file, wanted, null);
  }

  private static Refusal denial(RangeLock conflict) {
    var out = new XdrWriter();
    out.writeLong(conflict.range().first()).writeLong(conflict.range().lengthOr(-1));
    out.writeInt(conflict.exclusive() ? WRITE_LT : READ_LT);
    out.writeLong(conflict.owner().clientId()).writeOpaque(conflict.owner().name());
    return new Refusal(Status.DENIED, out.toBytes());
  }
}
