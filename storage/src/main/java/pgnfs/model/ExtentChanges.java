package pgnfs.model;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Range;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * How one file's extents change: some ranges are erased, and then some extents are added.
 *
 * @param erased ranges of offsets. An extent lies wholly inside one or wholly outside, so cutting
 *     an extent erases it and adds what is left
 * @param added by their starts. None overlaps an extent that stays
 * @param known some of the extents that were stored before, by their starts. An added extent with
 *     the same start can take over the row, which costs less than a new one
 */
public record ExtentChanges(
    ImmutableRangeSet<Long> erased,
    ImmutableSortedMap<Long, Extent> added,
    Map<Long, Extent> known) {
  ExtentChanges then(ExtentChanges later) {
    var all = new TreeMap<>(Maps.filterKeys(added, start -> !later.erased.contains(start)));
    all.putAll(later.added);
    return new ExtentChanges(
        erased.union(later.erased), ImmutableSortedMap.copyOfSorted(all), known);
  }

  /**
   * Returns the indexes of the chunks that change.
   *
   * @param hasNewLayout whether the file's layout changes too. Chunks that only lose extents are
   *     then left out, as there may be any number of them
   */
  public Set<Long> chunks(boolean hasNewLayout) {
    Set<Long> indexes = new HashSet<>();
    added.keySet().forEach(start -> indexes.add(Chunk.indexOf(start)));
    if (!hasNewLayout) {
      for (Range<Long> range : erased.asRanges()) {
        long last = Chunk.indexOf(range.upperEndpoint() - 1);
        for (long index = Chunk.indexOf(range.lowerEndpoint()); index <= last; index++) {
          indexes.add(index);
        }
      }
    }
    return indexes;
  }

  /** Returns one of the file's chunks as it is after these changes. */
  public Chunk applyTo(Chunk before, long index) {
    Chunk chunk = before;
    for (Range<Long> range : erased.subRangeSet(Chunk.rangeOf(index)).asRanges()) {
      chunk = chunk.without(range.lowerEndpoint(), range.upperEndpoint());
    }
    for (Extent extent : added.subMap(Chunk.startOf(index), Chunk.startOf(index + 1)).values()) {
      chunk = chunk.with(extent);
    }
    return chunk;
  }
}
