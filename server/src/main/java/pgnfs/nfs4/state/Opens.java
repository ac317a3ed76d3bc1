package pgnfs.nfs4.state;

import com.google.common.collect.Comparators;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.Delegation;
import pgnfs.fs.Hold;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Claim;
import pgnfs.lock.LockOwner;
import pgnfs.lock.Share;
import pgnfs.state.Refusal;

/** Opens and their share reservations. */
public record Opens(Clients clients, StateIds ids) {
  /**
   * The result of an open.
   *
   * @param needsConfirmation whether version 4.0's OPEN_CONFIRM must follow
   * @param undo takes the open back, should the rest of the operation fail
   */
  public record Opened(StateId id, boolean needsConfirmation, Runnable undo) {}

  /** What an OPEN asks for. */
  public record Wanted(Owner owner, FileHandle file, Share share, boolean reclaims) {}

  /**
   * Checks that the owner's client may open a file now, and has it recorded. Call it before OPEN
   * changes anything.
   */
  public void admit(Owner owner, Share share, boolean reclaims, boolean mayBlock) {
    Client client = owner.client;
    Client.Recorded needed =
        clients.runExpiringObstacles(
            mayBlock,
            () -> {
              checkGrace(client, share, reclaims, null);
              clients.requireRoomForState(client);
              client.lastOpen = clients.now();
              client.hasUsedDenyModes |= share.deny() != 0;
              Client.Recorded due = recordFor(client);
              return client.recorded.compareTo(due) < 0 ? due : Client.Recorded.NO;
            });
    if (needed != Client.Recorded.NO) {
      if (!mayBlock) {
        throw new WouldBlock();
      }
      clients.updateRecord(client, false, () -> Comparators.max(client.recorded, needed));
    }
    if (!reclaims && share.deny() != 0) {
      clients.liftRestriction(client, mayBlock);
    }
  }

  /** Opens a file, or adds to the owner's open of it. Takes over the hold, also if it fails. */
  public Opened open(Wanted wanted, Requester requester, Hold hold, boolean mayBlock) {
    try {
      return clients.runExpiringObstacles(mayBlock, () -> grant(wanted, requester, hold));
    } catch (RuntimeException e) {
      hold.close();
      throw e;
    }
  }

  /** OPEN_CONFIRM (RFC 7530 16.18). */
  public StateId confirm(StateRef ref) {
    synchronized (clients) {
      Open open = ids.onFile(ref, Open.class);
      Refusal.check(!open.owner.confirmed, Status.BAD_STATEID);
      open.owner.confirmed = true;
      return open.advance();
    }
  }

  /** OPEN_DOWNGRADE (RFC 8881 18.18). */
  public StateId downgrade(StateRef ref, Share share) {
    synchronized (clients) {
      Open open = ids.usable(ref, Open.class);
      Share reachable =
          open.requests.stream().filter(share::covers).reduce(Share.NONE, Share::union);
      Refusal.check(share.access() != 0 && reachable.equals(share), Status.INVAL);
      open.requests.removeIf(request -> !share.covers(request));
      clients.table.reduce(open);
      return open.advance();
    }
  }

  public boolean isForWriting(StateRef ref) {
    synchronized (clients) {
      return ids.usable(ref, Open.class).share().allows(Share.WRITE);
    }
  }

  /** CLOSE (RFC 8881 18.2). It frees the open's locks too, as close(2) does. */
  public StateId close(StateRef ref) {
    synchronized (clients) {
      Open open = ids.usable(ref, Open.class);
      open.owner.lastUsed = clients.now();
      if (ref.client() != null) {
        clients.table.remove(open);
        return StateId.INVALID;
      }
      clients.table.close(open);
      clients.table.remove(open.owner.lastClosed);
      open.owner.lastClosed = open;
      return open.advance();
    }
  }

  /** Ends a client's opens of a file that it can no longer reach, and their locks. */
  public void abandon(Client client, FileHandle file) {
    synchronized (clients) {
      client.openOwners.values().stream()
          .flatMap(owner -> Stream.ofNullable(owner.states.get(file)))
          .toList()
          .forEach(state -> clients.table.remove(state.open()));
    }
  }

  /** Checks that a stateid allows reading or writing. An open for writing allows both. */
  public void checkAccess(StateRef ref, int access, boolean mayBlock) {
    clients.runExpiringObstacles(
        mayBlock,
        () -> {
          DelegationState delegation = clients.delegations.presented(ref);
          if (delegation != null) {
            Refusal.check(
                access == Share.READ || delegation.kind == Delegation.Kind.WRITE, Status.OPENMODE);
          } else if (ref.id().equals(StateId.ANONYMOUS) || ref.id().equals(StateId.BYPASS)) {
            checkWithoutOpen(ref, access);
          } else {
            checkWithOpen(ids.usable(ref, State.class).open(), access);
          }
          return true;
        });
  }

  /** TEST_STATEID (RFC 8881 18.48). */
  public Refusal.Code test(Client client, StateId id, Requester requester) {
    synchronized (clients) {
      try {
        DelegationState delegation = clients.delegations.named(id, client);
        if (delegation != null) {
          return delegation.isLive() ? Status.OK : Status.DELEG_REVOKED;
        }
        ids.current(id, client, requester);
        return Status.OK;
      } catch (Refusal e) {
        return e.status();
      }
    }
  }

  private void checkWithOpen(Open open, int access) {
    if (!open.share().allows(access)) {
      // A client reads the rest of a page that it writes a part of. Its open reserved no reading,
      // so another may deny that (RFC 8881 9.1.2).
      Refusal.check(access == Share.READ, Status.OPENMODE);
      refuseConflict(
          clients.table.shares.conflict(open.file, new Share(access, 0), open.owner::equals),
          Status.LOCKED);
    }
  }

  private void checkWithoutOpen(StateRef ref, int access) {
    if (access == Share.READ && ref.id().equals(StateId.BYPASS)) {
      return;
    }
    Refusal.check(!clients.grace.holdsBack(new Share(access, 0)), Status.GRACE);
    refuseConflict(
        clients.table.shares.conflict(ref.file(), new Share(access, 0), any -> false),
        Status.LOCKED);
  }

  private void checkGrace(Client client, Share share, boolean reclaims, @Nullable Claim claim) {

    if (reclaims) {
      clients.admitReclaim(client, claim);
      return;
    }
    Refusal.check(client.reclaimComplete || !client.hasSessions(), Status.GRACE);
    Refusal.check(!clients.grace.holdsBack(share), Status.GRACE);
  }

  /** Until it has finished, a client may still reclaim a deny mode that it had before. */
  private Client.Recorded recordFor(Client client) {
    boolean inherits =
        clients.grace.isActive()
            && !client.reclaimComplete
            && clients.earlierRecord(client).filter(ClientRecord::usesDenyModes).isPresent();
    return client.hasUsedDenyModes || inherits
        ? Client.Recorded.WITH_DENY_MODES
        : Client.Recorded.PLAIN;
  }

  private Opened grant(Wanted wanted, Requester requester, Hold hold) {
    Owner owner = wanted.owner();
    Share share = wanted.share();
    Client client = owner.client;
    if (owner.states.isEmpty()) {
      owner.principal = requester.credential().principal();
    }
    requester.checkUses(owner);
    Refusal.check(!client.retired, Status.EXPIRED);
    // If this operation has run for longer than a lease, the sweep may have dropped the client's
    // record or the owner meanwhile.
    Refusal.check(
        client.recorded != Client.Recorded.NO && owner.equals(client.openOwners.get(owner.name())),
        Status.DELAY);
    Claim claim = wanted.reclaims() && share.deny() != 0 ? Claim.ofDenyMode(wanted.file()) : null;
    checkGrace(client, share, wanted.reclaims(), claim);
    refuseConflict(
        clients.table.shares.reserve(wanted.file(), owner, share, any -> false),
        wanted.reclaims() ? Status.RECLAIM_CONFLICT : Status.SHARE_DENIED);
    if (claim != null) {
      clients.grace.noteReclaimed(client.key, claim);
    }
    State existing = owner.states.get(wanted.file());
    Open open = existing != null ? existing.open() : new Open(owner, wanted.file(), hold);
    if (existing == null) {
      clients.table.add(open);
    } else {
      hold.close();
    }
    boolean added = open.requests.add(share);
    owner.confirmed |= wanted.reclaims();
    return new Opened(
        open.advance(), !owner.confirmed, () -> undo(open, added ? share : Share.NONE));
  }

  private void undo(Open open, Share added) {
    synchronized (clients) {
      open.requests.remove(added);
      open.seqid--;
      clients.table.reduce(open);
      if (open.requests.isEmpty()) {
        clients.table.remove(open);
      }
    }
  }

  private void refuseConflict(@Nullable LockOwner other, Status status) {
    if (other instanceof Owner owner) {
      clients.displaceIfLapsed(owner.client);
    }
    Refusal.check(other == null, status);
  }
}
