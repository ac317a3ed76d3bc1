package pgnfs.posix;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Iterators;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.ExtentChanges;
import pgnfs.model.Inode;

/**
 * The changes that a {@link Draft} makes to one file's extents. It reads only the stored extents
 * that a change meets, so an append reads none. Its changing methods return by how much the file's
 * count of used bytes moves.
 */
final class ExtentDraft {
  /** An erasure within this many chunks updates them in the cache, and keeps the file's others. */
  private static final int FEW_CHUNKS = 2;

  private final PublishedRows base;

  /** The file's published row, or null if it has no published extents. */
  private final @Nullable Inode stored;

  private final RangeSet<Long> erased = TreeRangeSet.create();
  private final NavigableMap<Long, Extent> added = new TreeMap<>();
  private final Map<Long, Extent> known = new HashMap<>();

  ExtentDraft(PublishedRows base, @Nullable Inode stored) {
    this.base = base;
    this.stored = stored != null && stored.attributes().used() > 0 ? stored : null;
  }

  /** Tells whether {@link #erase} of this range needs a new layout in the file's row. */
  static boolean erasesWholesale(long from, long to) {
    return Chunk.indexOf(to - 1) - Chunk.indexOf(from) >= FEW_CHUNKS;
  }

  ExtentChanges changes() {
    return new ExtentChanges(
        ImmutableRangeSet.copyOf(erased),
        ImmutableSortedMap.copyOfSorted(added),
        Map.copyOf(known));
  }

  /** Returns the extents within a range in order, as the draft has them. */
  Iterator<Extent> within(long from, long to) {
    Iterator<Extent> kept =
        stored == null || erased.encloses(Range.closedOpen(from, to))
            ? Collections.emptyIterator()
            : Iterators.filter(
                new ExtentScan(base, stored, from, to), extent -> !erased.contains(extent.start()));
    Extent first = addedAt(from);
    Iterator<Extent> fresh =
        Iterators.transform(
            added.subMap(first == null ? from : first.start(), to).values().iterator(),
            extent -> extent.clip(from, to));
    return Iterators.mergeSorted(List.of(kept, fresh), Comparator.comparingLong(Extent::start));
  }

  long add(Extent extent) {
    long growth = extent.length() + erase(extent.start(), extent.end());
    added.put(extent.start(), extent);
    return growth;
  }

  /** Makes a hole of a range that is not empty. */
  long erase(long from, long to) {
    split(from);
    split(to);
    Map<Long, Extent> covered = added.subMap(from, to);
    long bytes = ExtentScan.bytesOf(covered.values().iterator());
    covered.clear();
    if (stored != null && from < stored.attributes().size()) {
      for (Range<Long> range : notYetErased(Range.closedOpen(from, to))) {
        bytes += eraseStored(stored, range);
      }
    }
    return -bytes;
  }

  /** Erases all of the file without reading any of it. Its row needs a new layout. */
  void eraseAll() {
    added.clear();
    if (stored != null) {
      erased.add(Range.closedOpen(0L, FileSystem.MAX_SIZE));
    }
  }

  /** The views of a range set are slow, and a write seldom needs them. */
  private List<Range<Long>> notYetErased(Range<Long> range) {
    if (!erased.intersects(range)) {
      return List.of(range);
    }
    return erased.encloses(range)
        ? List.of()
        : List.copyOf(erased.complement().subRangeSet(range).asRanges());
  }

  private long eraseStored(Inode file, Range<Long> range) {
    long from = range.lowerEndpoint();
    long to = range.upperEndpoint();
    boolean isLong = erasesWholesale(from, to);
    long bytes =
        isLong
            ? base.bytesIn(file.number(), from, to)
            : ExtentScan.bytesOf(new ExtentScan(base, file, from, to));
    // A long hole is noted too, so that filling it reads none of its chunks.
    if (isLong || bytes > 0) {
      erased.add(range);
    }
    return bytes;
  }

  /** Cuts in two the extent, if any, that reaches across an offset. */
  private void split(long offset) {
    if (offset % Chunk.SIZE == 0) {
      return;
    }
    Extent extent = addedAt(offset);
    boolean isStored = extent == null;
    if (isStored && stored != null && !erased.contains(offset)) {
      extent = ExtentScan.at(base, stored, offset);
    }
    if (isStored && extent != null) {
      known.put(extent.start(), extent);
    }
    if (extent != null && extent.start() < offset) {
      if (isStored) {
        erased.add(Range.closedOpen(extent.start(), extent.end()));
      }
      added.put(extent.start(), extent.clip(0, offset));
      added.put(offset, extent.clip(offset, extent.end()));
    }
  }

  private @Nullable Extent addedAt(long offset) {
    Map.Entry<Long, Extent> floor = added.floorEntry(offset);
    return floor != null && floor.getValue().end() > offset ? floor.getValue() : null;
  }
}
