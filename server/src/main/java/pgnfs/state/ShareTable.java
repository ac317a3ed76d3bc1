package pgnfs.state;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * The share reservations of NFSv4's opens and of NLM's shares. An owner has one for a file. Each
 * protocol limits how many it makes. No method waits, so a caller may hold a lock of its own.
 */
public final class ShareTable {
  private final Map<FileHandle, Map<LockOwner, Share>> files = new HashMap<>();

  /**
   * The owners that deny something. They are rare, so most checks end here, without the monitor.
   */
  private final Map<FileHandle, Set<LockOwner>> denying = new ConcurrentHashMap<>();

  public boolean deniesAnything() {
    return !denying.isEmpty();
  }

  /** Returns an owner that is not exempt and whose reservation stands in the way, if any does. */
  public @Nullable LockOwner conflict(FileHandle file, Share wanted, Predicate<LockOwner> exempt) {
    if (wanted.deny() == 0 && !denying.containsKey(file)) {
      return null;
    }
    synchronized (this) {
      Map<LockOwner, Share> held = files.getOrDefault(file, Map.of());
      Collection<LockOwner> candidates =
          wanted.deny() == 0 ? denying.getOrDefault(file, Set.of()) : held.keySet();
      for (LockOwner owner : candidates) {
        if (!exempt.test(owner) && requireNonNull(held.get(owner)).conflictsWith(wanted)) {
          return owner;
        }
      }
      return null;
    }
  }

  /**
   * Adds to an owner's reservation and returns null, or returns an owner that stands in the way.
   */
  public synchronized @Nullable LockOwner reserve(
      FileHandle file, LockOwner owner, Share wanted, Predicate<LockOwner> exempt) {
    LockOwner conflict = conflict(file, wanted, exempt);
    if (conflict == null) {
      files.computeIfAbsent(file, key -> new HashMap<>(2)).merge(owner, wanted, Share::union);
      if (wanted.deny() != 0) {
        denying.computeIfAbsent(file, key -> new HashSet<>(2)).add(owner);
      }
    }
    return conflict;
  }

  /** Leaves an owner only a part of its reservation, which may be {@link Share#NONE}. */
  public synchronized void reduce(FileHandle file, LockOwner owner, Share rest) {
    files.computeIfPresent(
        file,
        (key, held) -> {
          held.computeIfPresent(owner, (same, old) -> rest.equals(Share.NONE) ? null : rest);
          return held.isEmpty() ? null : held;
        });
    if (rest.deny() == 0) {
      denying.computeIfPresent(
          file,
          (key, owners) -> {
            owners.remove(owner);
            return owners.isEmpty() ? null : owners;
          });
    }
  }
}
