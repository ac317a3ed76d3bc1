package pgnfs.nfs4.state;

import java.util.List;
import java.util.Map;
import pgnfs.fs.Bytes;
import pgnfs.handle.FileHandle;

/** Finds open owners and lock owners, and makes those that are new. */
public final class Owners {
  private final Clients clients;
  private final StateIds ids;

  Owners(Clients clients, StateIds ids) {
    this.clients = clients;
    this.ids = ids;
  }

  public Owner openOwner(Client client, Bytes name, boolean mayBlock) {
    return clients.persistently(mayBlock, () -> obtain(client, client.openOwners, name));
  }

  public Owner lockOwner(Client client, Bytes name, boolean mayBlock) {
    return clients.persistently(mayBlock, () -> obtain(client, client.lockOwners, name));
  }

  /** Returns the lock owner of that name, or one that stands for it and takes no room. */
  public Owner lockOwnerForTest(Client client, Bytes name) {
    synchronized (clients) {
      Owner known = client.lockOwners.get(name);
      return known != null ? known : new Owner(clients, client, name);
    }
  }

  /**
   * Refuses a version 4.0 stateid that names no open. An open owner's turn comes before a lock
   * owner's.
   */
  public void requireOpen(StateId id) {
    synchronized (clients) {
      Refusal.check(ids.locate(id, null) instanceof Open, Status.BAD_STATEID);
    }
  }

  /** Returns the owner of a version 4.0 stateid, whose sequence an operation on it follows. */
  public Owner ownerOf(StateId id) {
    synchronized (clients) {
      Owner owner = ids.locate(id, null).owner;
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
        List.copyOf(owner.states).forEach(clients.table::remove);
      }
      return !owner.confirmed;
    }
  }

  /** Tells whether a lock owner is a stranger to a file, as one that a LOCK calls new must be. */
  public boolean isNewTo(Owner owner, FileHandle file) {
    synchronized (clients) {
      return owner.states.stream().noneMatch(state -> state.file.equals(file));
    }
  }

  private Owner obtain(Client client, Map<Bytes, Owner> owners, Bytes name) {
    Refusal.check(!client.retired, Status.EXPIRED);
    Owner owner = owners.get(name);
    if (owner == null) {
      clients.requireRoomForState(client);
      owner = new Owner(clients, client, name.compact());
      clients.table.add(owners, owner);
    }
    owner.lastUsed = clients.now();
    return owner;
  }
}
