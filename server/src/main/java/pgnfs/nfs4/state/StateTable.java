package pgnfs.nfs4.state;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.lock.ByteRange;
import pgnfs.lock.LockTable;
import pgnfs.lock.Share;
import pgnfs.lock.ShareTable;

/** Adds and removes opens, lock states and owners, and counts them. Guarded by {@link Clients}. */
final class StateTable {
  final ShareTable shares;
  private final LockTable locks;
  private int opens;
  private int size;

  StateTable(LockTable locks, ShareTable shares) {
    this.shares = shares;
    this.locks = locks;
  }

  boolean holdsLocks(State state) {
    return locks.holdsAny(state.file, state.owner);
  }

  int size() {
    return size;
  }

  int openCount() {
    return opens;
  }

  void add(Map<Bytes, Owner> owners, Owner owner) {
    owners.put(owner.name(), owner);
    size++;
  }

  void add(State state) {
    state.owner.client.states.put(state.serial, state);
    state.owner.states.put(state.file, state);
    if (state instanceof LockState lock) {
      lock.open().locks.add(lock);
    } else {
      opens++;
    }
    size++;
  }

  /** Call this after taking some of an open's requests away. */
  void reduce(Open open) {
    if (!open.closed) {
      shares.reduce(open.file, open.owner, open.share());
    }
  }

  /** Frees all that the state holds. Its stateid stays known until it is forgotten. */
  void close(State state) {
    if (state.closed) {
      return;
    }
    state.closed = true;
    state.owner.states.remove(state.file, state);
    if (state instanceof LockState lock) {
      lock.open().locks.remove(lock);
      locks.unlock(lock.file, lock.owner, ByteRange.ALL);
      dropIfUnused(lock.owner);
      return;
    }
    Open open = state.open();
    List.copyOf(open.locks).forEach(this::remove);
    opens--;
    shares.reduce(open.file, open.owner, Share.NONE);
    open.hold.close();
  }

  void remove(@Nullable State state) {
    if (state != null) {
      close(state);
      if (state.owner.client.states.remove(state.serial, state)) {
        size--;
      }
    }
  }

  /**
   * In a session a lock owner has no sequence to remember, and Linux names a new one for each lock.
   */
  void dropIfUnused(Owner lockOwner) {
    if (lockOwner.client.hasSessions() && lockOwner.states.isEmpty()) {
      remove(lockOwner.client.lockOwners, lockOwner);
    }
  }

  /** Removes the client's owners that pass a test, with their state. */
  void removeOwners(Client client, Predicate<Owner> test) {
    for (Map<Bytes, Owner> owners : List.of(client.lockOwners, client.openOwners)) {
      owners.values().stream().filter(test).toList().forEach(owner -> remove(owners, owner));
    }
  }

  void remove(Map<Bytes, Owner> owners, Owner owner) {
    List.copyOf(owner.states.values()).forEach(this::remove);
    remove(owner.lastClosed);
    if (owners.remove(owner.name(), owner)) {
      size--;
    }
  }
}
