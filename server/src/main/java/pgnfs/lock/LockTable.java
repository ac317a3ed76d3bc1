package pgnfs.lock;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * POSIX byte-range locks, for all protocols. They are advisory, and live in memory: after a restart
 * their owners reclaim them. No method waits or calls out while it holds the table's monitor, so a
 * caller may hold a lock of its own.
 */
public final class LockTable {
  private final int limit;
  private final Executor notifier;
  private final Table<FileHandle, LockOwner, OwnedRanges> held = HashBasedTable.create();

  /** What to run when a lock may be free. Each row keeps the order of arrival. */
  private final Table<FileHandle, RangeLock, Runnable> waiting = HashBasedTable.create();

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

  /** Returns every lock that is held or waited for. */
  public synchronized List<FileLock> list() {
    List<FileLock> all = new ArrayList<>();
    for (FileHandle file : held.rowKeySet()) {
      for (OwnedRanges ranges : held.row(file).values()) {
        ranges.overlapping(ByteRange.ALL).forEach(lock -> all.add(new FileLock(file, lock, null)));
      }
    }
    for (FileHandle file : waiting.rowKeySet()) {
      for (RangeLock wanted : waiting.row(file).keySet()) {
        RangeLock blocker = conflict(file, wanted);
        if (blocker != null) {
          all.add(new FileLock(file, wanted, blocker));
        }
      }
    }
    return all;
  }

  /** Returns a lock that stands in the way, if any does. */
  public synchronized @Nullable RangeLock conflict(FileHandle file, RangeLock wanted) {
    for (OwnedRanges ranges : held.row(file).values()) {
      for (RangeLock lock : ranges.overlapping(wanted.range())) {
        if (lock.conflictsWith(wanted)) {
          return lock;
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
    OwnedRanges ranges = held.row(file).computeIfAbsent(wanted.owner(), key -> new OwnedRanges());
    locks -= ranges.size();
    ranges.set(wanted);
    locks += ranges.size();
    stopWaiting(file, wanted);
    if (!wanted.exclusive()) {
      wake(file, wanted.range()); // It may have replaced an exclusive lock.
    }
    return null;
  }

  /**
   * Frees whatever the owner holds in a range.
   *
   * @throws TooManyLocks if that would split a lock while the table is full
   */
  public synchronized void unlock(FileHandle file, LockOwner owner, ByteRange range) {
    OwnedRanges ranges = held.get(file, owner);
    if (ranges == null) {
      return;
    }
    if (locks >= limit && ranges.wouldSplit(range)) {
      throw new TooManyLocks();
    }
    replace(file, owner, range, List.of());
  }

  /** Returns the parts of the owner's locks that lie in a range. */
  public synchronized List<RangeLock> held(FileHandle file, LockOwner owner, ByteRange range) {
    OwnedRanges ranges = held.get(file, owner);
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
      List<RangeLock> parts = new ArrayList<>();
      for (RangeLock lock : before) {
        boolean isFree = conflict(file, lock) == null;
        parts.add(isFree ? lock : new RangeLock(lock.owner(), lock.range(), false));
      }
      replace(file, taken.owner(), taken.range(), parts);
    }
  }

  /** Tells whether the owner has all of this lock. */
  public boolean holds(FileHandle file, RangeLock lock) {
    return held(file, lock.owner(), lock.range()).contains(lock);
  }

  public synchronized boolean holdsAny(FileHandle file, LockOwner owner) {
    return held.contains(file, owner);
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
    if (!waiting.contains(file, wanted)) {
      if (waiters >= limit) {
        return false;
      }
      waiters++;
    }
    waiting.put(file, wanted, wake);
    return true;
  }

  public synchronized void stopWaiting(FileHandle file, RangeLock wanted) {
    if (waiting.remove(file, wanted) != null) {
      waiters--;
    }
  }

  private void replace(FileHandle file, LockOwner holder, ByteRange range, List<RangeLock> parts) {
    OwnedRanges ranges = requireNonNull(held.get(file, holder));
    locks -= ranges.size();
    ranges.clear(range);
    parts.forEach(ranges::set);
    locks += ranges.size();
    if (ranges.size() == 0) {
      held.remove(file, holder);
    }
    wake(file, range);
  }

  private void wake(FileHandle file, ByteRange freed) {
    for (RangeLock wanted : List.copyOf(waiting.row(file).keySet())) {
      if (wanted.range().overlaps(freed) && conflict(file, wanted) == null) {
        notifier.execute(requireNonNull(waiting.remove(file, wanted)));
        waiters--;
      }
    }
  }
}
