package pgnfs.write;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the holds on one volume's files.
 *
 * <p>A hold can race the removal of its file. The writer notes a file before it looks for holds,
 * and a holder is counted before it looks at those notes, so at least one sees the other.
 */
public final class Holds {
  private final GracePeriod grace;
  private final Map<Long, Integer> counts = new ConcurrentHashMap<>();
  private final Set<Long> beingRemoved = ConcurrentHashMap.newKeySet();

  /** Files that had no name when they were last seen, and so may be due for deletion. */
  private final Set<Long> orphans = ConcurrentHashMap.newKeySet();

  private final AtomicLong searchedUpTo = new AtomicLong();

  public Holds(GracePeriod grace) {
    this.grace = grace;
  }

  /** Counts a hold. Returns false if only the writer can tell whether it came in time. */
  boolean add(long inode) {
    counts.merge(inode, 1, Integer::sum);
    return !beingRemoved.contains(inode);
  }

  /** Takes a hold away, and tells whether that has left an orphan with none. */
  boolean remove(long inode) {
    counts.computeIfPresent(inode, (key, count) -> count == 1 ? null : count - 1);
    return isOrphan(inode) && !isHeld(inode);
  }

  boolean isOrphan(long inode) {
    return orphans.contains(inode);
  }

  public boolean isHeld(long inode) {
    return grace.holdsAll() || counts.containsKey(inode);
  }

  /** Like {@link #isHeld}, for the writer as it removes the last name of a file. */
  boolean needs(long inode) {
    beingRemoved.add(inode);
    boolean held = isHeld(inode);
    if (held) {
      orphans.add(inode);
    }
    return held;
  }

  /** Called by the writer once its removals are published, or given up. */
  void removalsEnded() {
    beingRemoved.clear();
  }

  boolean mayHaveOrphans() {
    return !orphans.isEmpty() || (searchedUpTo.get() >= 0 && mayDeleteInherited());
  }

  boolean mayDeleteInherited() {
    return grace.mayDeleteInherited();
  }

  /** Notes that the database may have orphans that are not in the list, as after a restore. */
  void forgetSearch() {
    searchedUpTo.set(0);
  }

  /** Returns the last inode that the search for such orphans has passed, or -1 at its end. */
  AtomicLong searchedUpTo() {
    return searchedUpTo;
  }

  void noteOrphans(Collection<Long> inodes) {
    orphans.addAll(inodes);
  }

  /** Takes up to {@code limit} orphans that nobody holds out of the list. */
  List<Long> takeUnheldOrphans(int limit) {
    List<Long> unheld = orphans.stream().filter(inode -> !isHeld(inode)).limit(limit).toList();
    unheld.forEach(orphans::remove);
    return unheld;
  }
}
