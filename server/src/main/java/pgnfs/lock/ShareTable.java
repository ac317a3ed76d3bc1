package pgnfs.lock;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import com.google.common.collect.Tables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * The share reservations of NFSv4's opens and of NLM's shares. An owner has one for a file. Each
 * protocol limits how many it makes. No method waits, so a caller may hold a lock of its own.
 */
public final class ShareTable {
  private final Table<FileHandle, LockOwner, Share> held = HashBasedTable.create();

  /**
   * The reservations that deny something. They are rare, so most checks end at this table's row
   * keys, which can be read without the monitor.
   */
  private final Table<FileHandle, LockOwner, Share> denying =
      Tables.newCustomTable(new ConcurrentHashMap<>(), HashMap::new);

  public synchronized List<FileShare> list() {
    List<FileShare> all = new ArrayList<>();
    for (FileHandle file : held.rowKeySet()) {
      held.row(file).forEach((owner, share) -> all.add(new FileShare(file, owner, share)));
    }
    return all;
  }

  public boolean deniesAnything() {
    return !denying.isEmpty();
  }

  /** Returns an owner that is not exempt and whose reservation stands in the way, if any does. */
  public @Nullable LockOwner conflict(FileHandle file, Share wanted, Predicate<LockOwner> exempt) {
    if (wanted.deny() == 0 && !denying.containsRow(file)) {
      return null;
    }
    synchronized (this) {
      return (wanted.deny() == 0 ? denying : held)
          .row(file).entrySet().stream()
              .filter(
                  other -> other.getValue().conflictsWith(wanted) && !exempt.test(other.getKey()))
              .map(Map.Entry::getKey)
              .findFirst()
              .orElse(null);
    }
  }

  /**
   * Adds to an owner's reservation and returns null, or returns an owner that stands in the way.
   */
  public synchronized @Nullable LockOwner reserve(
      FileHandle file, LockOwner owner, Share wanted, Predicate<LockOwner> exempt) {
    LockOwner conflict = conflict(file, wanted, exempt);
    if (conflict == null) {
      set(file, owner, wanted.union(held.row(file).getOrDefault(owner, Share.NONE)));
    }
    return conflict;
  }

  /** Leaves an owner only a part of its reservation, which may be {@link Share#NONE}. */
  public synchronized void reduce(FileHandle file, LockOwner owner, Share rest) {
    if (rest.equals(Share.NONE)) {
      held.remove(file, owner);
    } else if (held.contains(file, owner)) {
      set(file, owner, rest);
    }
    if (rest.deny() == 0) {
      denying.remove(file, owner);
    }
  }

  private void set(FileHandle file, LockOwner owner, Share share) {
    held.put(file, owner, share);
    if (share.deny() != 0) {
      denying.put(file, owner, share);
    }
  }
}
