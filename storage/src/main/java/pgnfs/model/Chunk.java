package pgnfs.model;

import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;

/**
 * The extents within one aligned mebibyte of a file, in order and without overlap. No extent
 * crosses a chunk's border, so reading or changing a range costs the same in a file of any size.
 *
 * @param isCrowded whether it has too many extents to be kept in memory. It then lists none, and
 *     each range of it is read from the database
 */
public record Chunk(List<Extent> extents, boolean isCrowded) {
  public static final int SIZE = 1 << 20;

  /** Bounds what a look at one chunk loads, and what a change to it copies. */
  public static final int MAX_EXTENTS = 4096;

  public static final Chunk EMPTY = new Chunk(List.of());

  /** How many chunks the largest file has. */
  public static final long COUNT = indexOf(FileSystem.MAX_SIZE) + 1;

  /** What identifies a chunk. */
  public record Key(long inode, long index) {}

  public Chunk {
    isCrowded |= extents.size() > MAX_EXTENTS;
    extents = isCrowded ? List.of() : extents;
  }

  public Chunk(List<Extent> extents) {
    this(extents, false);
  }

  public static Range<Long> rangeOf(long index) {
    return Range.closedOpen(startOf(index), startOf(index + 1));
  }

  public static long indexOf(long offset) {
    return offset / SIZE;
  }

  /** Returns the offset where a chunk starts, or the largest size for the one after the last. */
  public static long startOf(long index) {
    return index >= COUNT ? FileSystem.MAX_SIZE : index * SIZE;
  }

  /** Returns the extent that covers an offset, or null in a hole. */
  public @Nullable Extent at(long offset) {
    int i = firstEndingAfter(offset);
    return i < extents.size() && extents.get(i).start() <= offset ? extents.get(i) : null;
  }

  public Chunk with(Extent added) {
    return replace(added.start(), added.end(), List.of(added));
  }

  public Chunk without(long from, long to) {
    return replace(from, to, List.of());
  }

  /** Returns the parts of extents that lie within the range. */
  public List<Extent> within(long from, long to) {
    List<Extent> parts = new ArrayList<>();
    for (int i = firstEndingAfter(from); i < extents.size() && extents.get(i).start() < to; i++) {
      parts.add(extents.get(i).clip(from, to));
    }
    return parts;
  }

  private Chunk replace(long from, long to, List<Extent> middle) {
    int first = firstEndingAfter(from);
    int rest = firstEndingAfter(to);
    List<Extent> result = new ArrayList<>(extents.size() + middle.size() + 1);
    result.addAll(extents.subList(0, first));
    if (first < extents.size() && extents.get(first).start() < from) {
      result.add(extents.get(first).clip(0, from));
    }
    result.addAll(middle);
    if (rest < extents.size()) {
      result.add(extents.get(rest).clip(to, FileSystem.MAX_SIZE));
      result.addAll(extents.subList(rest + 1, extents.size()));
    }
    return new Chunk(Collections.unmodifiableList(result), isCrowded);
  }

  private int firstEndingAfter(long offset) {
    int found = Collections.binarySearch(Lists.transform(extents, Extent::end), offset);
    return found >= 0 ? found + 1 : -found - 1;
  }
}
