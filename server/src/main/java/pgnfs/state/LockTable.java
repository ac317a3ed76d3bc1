package pgnfs.state;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * POSIX byte-range locks, for all protocols. They are advisory, and live in memory: after a restart
 * their owners reclaim them. No method waits or calls out while it holds the table's monitor, so a
 * caller may hold a lock of its own.
 */
public final class LockTable {
  /** A wish to hear when a lock may be free. */
  private record Waiter(RangeLock wanted, Runnable wake) {}

  private static final class FileLocks {
    final Map<LockOwner, OwnedRanges> held = new LinkedHashMap<>();
    final Map<RangeLock, Waiter> waiters = new LinkedHashMap<>();
  }

  private final int limit;
  private final Executor notifier;
  private final Map<FileHandle, FileLocks> files = new HashMap<>();
  private int locks;
  private int waiters;

  /**
   * Makes an empty table.
   *
   * @param limit the most locks, and also the most waiters
   * @param notifier wakes waiters, in the order in which they came. It must not run them at once
   */
  public LockTable(int limit, Executor notifier) {
    this.limit = limit;
    this.notifier = notifier;
  }

  public synchronized int lockCount() {
    return locks;
  }

  public synchronized int waiterCount() {
    return waiters;
  }

  /** Returns a lock that stands in the way, if any does. */
  public synchronized @Nullable RangeLock conflict(FileHandle file, RangeLock wanted) {
    FileLocks entry = files.get(file);
    if (entry != null) {
      for (OwnedRanges ranges : entry.held.values()) {
        RangeLock conflict = ranges.conflictWith(wanted);
        if (conflict != null) {
          return conflict;
        }
      }
    }
    return null;
  }

  /**
   * Takes a lock and returns null, or returns a lock that stands in the way.
   *
   * @throws TooManyLocks if the table is full
   */
  public synchronized @Nullable RangeLock lock(FileHandle file, RangeLock wanted) {
    RangeLock conflict = conflict(file, wanted);
    if (conflict != null) {
      return conflict;
    }
    if (locks >= limit) {
      throw new TooManyLocks();
    }
    FileLocks entry = files.computeIfAbsent(file, key -> new FileLocks());
    OwnedRanges ranges = entry.held.computeIfAbsent(wanted.owner(), key -> new OwnedRanges());
    locks -= ranges.size();
    ranges.set(wanted);
    locks += ranges.size();
    stopWaiting(file, wanted);
    if (!wanted.exclusive()) {
      wake(file, entry, wanted.range()); // It may have replaced an exclusive lock.
    }
    return null;
  }

  /**
   * Frees whatever the owner holds in a range.
   *
   * @throws TooManyLocks if that would split a lock while the table is full
   */
  public synchronized void unlock(FileHandle file, LockOwner owner, ByteRange range) {
    FileLocks entry = files.get(file);
    OwnedRanges ranges = entry == null ? null : entry.held.get(owner);
    if (entry == null || ranges == null) {
      return;
    }
    if (locks >= limit && ranges.wouldSplit(range)) {
      throw new TooManyLocks();
    }
    replace(file, owner, range, List.of());
  }

  /** Returns the parts of the owner's locks that lie in a range. */
  public synchronized List<RangeLock> held(FileHandle file, LockOwner owner, ByteRange range) {
    FileLocks entry = files.get(file);
    OwnedRanges ranges = entry == null ? null : entry.held.get(owner);
    return ranges == null
        ? List.of()
        : ranges.overlapping(range).stream()
            .map(lock -> new RangeLock(owner, lock.range().within(range), lock.exclusive()))
            .toList();
  }

  /**
   * Undoes a lock in one step, even if the table is full. A part that it made shared stays so if
   * another owner has come to share it.
   *
   * @param before what {@link #held} returned for its range before it was taken
   */
  public synchronized void revert(FileHandle file, RangeLock taken, List<RangeLock> before) {
    if (holdsAny(file, taken.owner())) {
      replace(
          file,
          taken.owner(),
          taken.range(),
          before.stream()
              .map(
                  lock ->
                      conflict(file, lock) == null
                          ? lock
                          : new RangeLock(lock.owner(), lock.range(), false))
              .toList());
    }
  }

  public synchronized boolean holdsAny(FileHandle file, LockOwner owner) {
    FileLocks entry = files.get(file);
    return entry != null && entry.held.containsKey(owner);
  }

  /**
   * Runs {@code wake} once, when nothing conflicts with the lock any more, which may be now. It is
   * a hint: the owner then tries again. A later wait for the same lock replaces this one.
   *
   * @return false if there are too many waiters already
   */
  public synchronized boolean await(FileHandle file, RangeLock wanted, Runnable wake) {
    if (conflict(file, wanted) == null) {
      notifier.execute(wake);
      return true;
    }
    Map<RangeLock, Waiter> waiting = requireNonNull(files.get(file)).waiters;
    if (!waiting.containsKey(wanted)) {
      if (waiters >= limit) {
        return false;
      }
      waiters++;
    }
    waiting.put(wanted, new Waiter(wanted, wake));
    return true;
  }

  public synchronized void stopWaiting(FileHandle file, RangeLock wanted) {
    FileLocks entry = files.get(file);
    if (entry != null && entry.waiters.remove(wanted) != null) {
      waiters--;
    }
  }

  private void replace(FileHandle file, LockOwner holder, ByteRange range, List<RangeLock> parts) {
    FileLocks entry = requireNonNull(files.get(file));
    OwnedRanges ranges = requireNonNull(entry.held.get(holder));
    locks -= ranges.size();
    ranges.clear(range);
    parts.forEach(ranges::set);
    locks += ranges.size();
    if (ranges.size() == 0) {
      entry.held.remove(holder);
    }
    wake(file, entry, range);
  }

  private void wake(FileHandle file, FileLocks entry, ByteRange freed) {
    for (Waiter waiter : List.copyOf(entry.waiters.values())) {
      if (waiter.wanted().range().overlaps(freed) && conflict(file, waiter.wanted()) == null) {
        stopWaiting(file, waiter.wanted());
        notifier.execute(waiter.wake());
      }
    }
    // Whoever still waits conflicts with some lock, so no lock means no waiter.
    if (entry.held.isEmpty()) {
      files.remove(file);
    }
  }
}
