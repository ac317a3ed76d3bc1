package pgnfs.lock;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One owner's locks on one file. They never overlap, and neighbours of one type are merged. */
final class OwnedRanges {
  private final NavigableMap<Long, RangeLock> byFirst = new TreeMap<>(Long::compareUnsigned);

  int size() {
    return byFirst.size();
  }

  /** Sets a lock in place of whatever the owner had in its range, as fcntl(2) does. */
  void set(RangeLock lock) {
    clear(lock.range());
    long first = lock.range().first();
    long last = lock.range().last();
    Map.Entry<Long, RangeLock> below = byFirst.lowerEntry(first);
    if (below != null
        && below.getValue().range().last() == first - 1
        && below.getValue().exclusive() == lock.exclusive()) {
      first = below.getKey();
    }
    RangeLock above = last == ByteRange.END ? null : byFirst.get(last + 1);
    if (above != null && above.exclusive() == lock.exclusive()) {
      byFirst.remove(last + 1);
      last = above.range().last();
    }
    put(lock, first, last);
  }

  /** Tells whether clearing the range would cut one lock in two. */
  boolean wouldSplit(ByteRange range) {
    Map.Entry<Long, RangeLock> below = byFirst.lowerEntry(range.first());
    return below != null && Long.compareUnsigned(below.getValue().range().last(), range.last()) > 0;
  }

  void clear(ByteRange range) {
    for (RangeLock held : List.copyOf(overlapping(range))) {
      ByteRange had = held.range();
      byFirst.remove(had.first());
      if (Long.compareUnsigned(had.first(), range.first()) < 0) {
        put(held, had.first(), range.first() - 1);
      }
      if (Long.compareUnsigned(had.last(), range.last()) > 0) {
        put(held, range.last() + 1, had.last());
      }
    }
  }

  private void put(RangeLock like, long first, long last) {
    byFirst.put(first, new RangeLock(like.owner(), new ByteRange(first, last), like.exclusive()));
  }

  Collection<RangeLock> overlapping(ByteRange range) {
    Map.Entry<Long, RangeLock> below = byFirst.lowerEntry(range.first());
    boolean reaches = below != null && below.getValue().range().overlaps(range);
    long from = below != null && reaches ? below.getKey() : range.first();
    return byFirst.subMap(from, true, range.last(), true).values();
  }
}
