package pgnfs.nfs4.state;

import java.util.List;
import java.util.Map;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.state.Refusal;

/** Finds open owners and lock owners, and makes those that are new. */
public record Owners(Clients clients, StateIds ids) {

  public Owner openOwner(Client client, Bytes name, Requester requester, boolean mayBlock) {
    return clients.runExpiringObstacles(
        mayBlock,
        () -> {
          Owner owner = obtain(client, client.openOwners, name);
          if (!owner.states.isEmpty()) {
            requester.checkUses(owner);
          }
          return owner;
        });
  }

  /** Linux gives a lock owner's name to another user once it holds no lock. */
  public Owner lockOwner(Client client, Bytes name, Requester requester, boolean mayBlock) {
    return clients.runExpiringObstacles(
        mayBlock,
        () -> {
          Owner owner = obtain(client, client.lockOwners, name);
          owner.states.values().stream()
              .filter(clients.table::holdsLocks)
              .forEach(state -> requester.checkUses(state.open().owner));
          return owner;
        });
  }

  /** Returns the lock owner of that name, or else a temporary one that is not stored. */
  public Owner lockOwnerOrTemporary(Client client, Bytes name) {
    synchronized (clients) {
      Owner known = client.lockOwners.get(name);
      return known != null ? known : new Owner(client, name, clients::retireIfLapsed);
    }
  }

  /**
   * Refuses a version 4.0 stateid that names no open. An open owner's turn comes before a lock
   * owner's.
   */
  public void requireOpen(StateId id, Requester requester) {
    synchronized (clients) {
      Refusal.check(ids.locate(id, null, requester) instanceof Open, Status.BAD_STATEID);
    }
  }

  /** Returns the owner of a version 4.0 stateid, whose sequence an operation on it follows. */
  public Owner ownerOf(StateId id, Requester requester) {
    synchronized (clients) {
      Owner owner = ids.locate(id, null, requester).owner;
      owner.lastUsed = clients.now();
      return owner;
    }
  }

  /**
   * Tells whether an open owner may start its sequence anew. One that never confirmed may, and
   * thereby gives up what it had opened (RFC 7530 16.18.5).
   */
  public boolean restartIfUnconfirmed(Owner owner) {
    synchronized (clients) {
      if (!owner.confirmed) {
        List.copyOf(owner.states.values()).forEach(clients.table::remove);
      }
      return !owner.confirmed;
    }
  }

  /**
   * Tells whether a lock owner has no state on a file, which must hold if a LOCK says it is new.
   */
  public boolean isNewTo(Owner owner, FileHandle file) {
    synchronized (clients) {
      return !owner.states.containsKey(file);
    }
  }

  private Owner obtain(Client client, Map<Bytes, Owner> owners, Bytes name) {
    Refusal.check(!client.retired, Status.EXPIRED);
    Owner owner = owners.get(name);
    if (owner == null) {
      clients.requireRoomForState(client);
      owner = new Owner(client, name.compact(), clients::retireIfLapsed);
      clients.table.add(owners, owner);
    }
    owner.lastUsed = clients.now();
    return owner;
  }
}
