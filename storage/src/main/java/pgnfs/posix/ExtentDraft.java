package pgnfs.posix;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Blob;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/**
 * The part of a {@link Draft} that holds changes to contents. To store it, erase its ranges first
 * and then apply its chunks. Methods that change a file return how its count of used bytes moved.
 */
public final class ExtentDraft {
  /** Up to this many chunks are erased one by one, which keeps the file's others cached. */
  private static final int FEW_CHUNKS = 2;

  /** A chunk as it stands once the ranges are erased, and as it will be. */
  public record ChunkEdit(Chunk before, Chunk after) {}

  /** Whole chunks of a file that lose their extents. The end is excluded. */
  public record Erased(long inode, long firstChunk, long endChunk) {}

  private final PublishedRows base;
  private final Map<Long, NavigableMap<Long, ChunkEdit>> chunks = new HashMap<>();
  private final Map<Long, RangeSet<Long>> erased = new HashMap<>();
  private final Map<Long, Blob> newBlobs = new TreeMap<>();
  private final List<Long> endedUploads = new ArrayList<>();
  private long newBytes;
  private boolean hasCutNewBlob;

  ExtentDraft(PublishedRows base) {
    this.base = base;
  }

  public void forEachChunk(BiConsumer<Chunk.Key, ChunkEdit> action) {
    chunks.forEach(
        (inode, edits) ->
            edits.forEach((index, edit) -> action.accept(new Chunk.Key(inode, index), edit)));
  }

  public List<Erased> erased() {
    List<Erased> all = new ArrayList<>();
    erased.forEach(
        (inode, ranges) -> {
          for (Range<Long> range : ranges.asRanges()) {
            all.add(new Erased(inode, range.lowerEndpoint(), range.upperEndpoint()));
          }
        });
    return all;
  }

  /** Returns the blobs to insert, without those that a later change in the draft made needless. */
  public List<Blob> newBlobs() {
    if (!hasCutNewBlob) {
      return List.copyOf(newBlobs.values());
    }
    Map<Long, Blob> needed = new TreeMap<>();
    forEachChunk(
        (key, edit) -> {
          for (Extent extent : edit.after().extents()) {
            Blob blob = newBlobs.get(extent.blob());
            if (blob != null) {
              needed.put(blob.id(), blob);
            }
          }
        });
    return List.copyOf(needed.values());
  }

  /** Returns the size of the blobs that were added. */
  public long newBytes() {
    return newBytes;
  }

  /** Returns the uploaded blobs that this draft refers to or gives up, once for each upload. */
  public List<Long> endedUploads() {
    return endedUploads;
  }

  void endUploads(@Nullable List<Blob> blobs) {
    if (blobs != null) {
      blobs.forEach(blob -> endedUploads.add(blob.id()));
    }
  }

  /** Returns a chunk as the draft has it. */
  Chunk chunk(long inode, long index) {
    ChunkEdit edit = editsOf(inode).get(index);
    return edit != null ? edit.after() : published(inode, index);
  }

  void addBlob(Blob blob) {
    newBlobs.put(blob.id(), blob);
    newBytes += blob.data().length();
  }

  long add(long inode, Extent extent) {
    long index = Chunk.indexOf(extent.start());
    return extent.length()
        - replace(inode, index, extent.start(), extent.end(), chunk -> chunk.with(extent));
  }

  /** Returns the first extents within a range of a file, as the draft has them. */
  List<Extent> within(long inode, long from, long to, int limit) {
    NavigableMap<Long, ChunkEdit> edits = editsOf(inode);
    Inode stored = base.storedInode(inode);
    Iterator<Extent> untouched =
        Iterators.filter(
            stored == null ? Collections.emptyIterator() : new ExtentScan(base, stored, from, to),
            extent -> {
              long index = Chunk.indexOf(extent.start());
              return !edits.containsKey(index) && !isErased(inode, index);
            });
    Iterator<Extent> edited =
        edits.values().stream().flatMap(edit -> edit.after().within(from, to).stream()).iterator();
    Iterator<Extent> all =
        Iterators.mergeSorted(List.of(untouched, edited), Comparator.comparingLong(Extent::start));
    return Lists.newArrayList(Iterators.limit(all, limit));
  }

  /** Tells whether {@link #erase} of this range needs a new layout in the file's row. */
  static boolean erasesWholesale(long from, long to) {
    return Chunk.indexOf(to - 1) - Chunk.indexOf(from) >= FEW_CHUNKS;
  }

  /** Makes a hole of a range that is not empty. */
  long erase(long inode, long from, long to) {
    long first = Chunk.indexOf(from);
    long last = Chunk.indexOf(to - 1);
    long delta = -replace(inode, first, from, to, chunk -> chunk.without(from, to));
    delta -= replace(inode, last, from, to, chunk -> chunk.without(from, to));
    if (erasesWholesale(from, to)) {
      delta -= bytesIn(inode, first + 1, last);
      eraseChunks(inode, first + 1, last);
    }
    return delta;
  }

  /** Erases all of a file without reading any of it. Its row needs a new layout. */
  void eraseAll(long inode) {
    eraseChunks(inode, 0, Chunk.COUNT);
  }

  private void eraseChunks(long inode, long first, long end) {
    hasCutNewBlob |= !newBlobs.isEmpty();
    editsOf(inode).subMap(first, end).clear();
    erased.computeIfAbsent(inode, key -> TreeRangeSet.create()).add(Range.closedOpen(first, end));
  }

  private long bytesIn(long inode, long first, long end) {
    RangeSet<Long> stored = TreeRangeSet.create(List.of(Range.closedOpen(first, end)));
    stored.removeAll(erased.getOrDefault(inode, TreeRangeSet.create()));
    long bytes = 0;
    for (Range<Long> range : stored.asRanges()) {
      bytes += base.bytesIn(inode, range.lowerEndpoint(), range.upperEndpoint());
    }
    for (ChunkEdit edit : editsOf(inode).subMap(first, end).values()) {
      bytes += edit.after().bytes() - edit.before().bytes();
    }
    return bytes;
  }

  /** Changes a range of a chunk, and returns the bytes that it had. */
  private long replace(long inode, long index, long from, long to, UnaryOperator<Chunk> change) {
    ChunkEdit edit = editsOf(inode).get(index);
    Chunk before = edit != null ? edit.before() : published(inode, index);
    Chunk current = edit != null ? edit.after() : before;
    editsOf(inode).put(index, new ChunkEdit(before, change.apply(current)));
    long bytes = 0;
    for (Extent cut : current.within(from, to)) {
      bytes += cut.length();
      hasCutNewBlob |= newBlobs.containsKey(cut.blob());
    }
    return bytes;
  }

  private boolean isErased(long inode, long index) {
    RangeSet<Long> ranges = erased.get(inode);
    return ranges != null && ranges.contains(index);
  }

  private Chunk published(long inode, long index) {
    if (isErased(inode, index)) {
      return Chunk.EMPTY;
    }
    Inode stored = base.storedInode(inode);
    return stored == null ? Chunk.EMPTY : base.chunk(stored, index);
  }

  private NavigableMap<Long, ChunkEdit> editsOf(long inode) {
    return chunks.computeIfAbsent(inode, key -> new TreeMap<>());
  }
}
