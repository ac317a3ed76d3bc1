package pgnfs.nfs4.state;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ByteRange;
import pgnfs.lock.LockTable;

/** Adds and removes opens, lock states and owners, and counts them. Guarded by {@link Clients}. */
final class StateTable {
  private final LockTable locks;
  private final Map<FileHandle, Map<Owner, Open>> opens = new HashMap<>();

  /** The opens that deny something. They are rare, so most checks end at an empty map. */
  private final Map<FileHandle, Set<Open>> denying = new HashMap<>();

  private int size;
  private int openCount;

  StateTable(LockTable locks) {
    this.locks = locks;
  }

  int size() {
    return size;
  }

  int openCount() {
    return openCount;
  }

  @Nullable Open find(Owner owner, FileHandle file) {
    return opens.getOrDefault(file, Map.of()).get(owner);
  }

  /** Returns an open whose reservation conflicts with the one that is wanted. */
  @Nullable Open conflict(FileHandle file, Share wanted, @Nullable Open ignored) {
    Collection<Open> candidates =
        wanted.deny() == 0
            ? denying.getOrDefault(file, Set.of())
            : opens.getOrDefault(file, Map.of()).values();
    for (Open open : candidates) {
      if (!open.equals(ignored) && open.share().conflictsWith(wanted)) {
        return open;
      }
    }
    return null;
  }

  void add(Map<Bytes, Owner> owners, Owner owner) {
    owners.put(owner.name(), owner);
    size++;
  }

  void add(State state) {
    state.owner.client.states.put(state.serial, state);
    state.owner.states.add(state);
    if (state instanceof LockState lock) {
      lock.open().locks.add(lock);
    } else {
      opens.computeIfAbsent(state.file, key -> new HashMap<>(2)).put(state.owner, state.open());
      openCount++;
    }
    size++;
  }

  /** Call this after a change to an open's requests. */
  void index(Open open) {
    if (!open.closed && open.share().deny() != 0) {
      denying.computeIfAbsent(open.file, key -> new HashSet<>(2)).add(open);
    } else {
      denying.computeIfPresent(
          open.file,
          (key, others) -> {
            others.remove(open);
            return others.isEmpty() ? null : others;
          });
    }
  }

  /** Frees all that the state holds. Its stateid stays known until it is forgotten. */
  void close(State state) {
    if (state.closed) {
      return;
    }
    state.closed = true;
    state.owner.states.remove(state);
    if (state instanceof LockState lock) {
      lock.open().locks.remove(lock);
      locks.unlock(lock.file, lock.owner, ByteRange.ALL);
      dropIfUnused(lock.owner);
      return;
    }
    Open open = state.open();
    List.copyOf(open.locks).forEach(this::remove);
    Map<Owner, Open> ofFile = requireNonNull(opens.get(open.file));
    ofFile.remove(open.owner);
    openCount--;
    if (ofFile.isEmpty()) {
      opens.remove(open.file);
    }
    index(open);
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
    List.copyOf(owner.states).forEach(this::remove);
    remove(owner.lastClosed);
    if (owners.remove(owner.name(), owner)) {
      size--;
    }
  }
}
