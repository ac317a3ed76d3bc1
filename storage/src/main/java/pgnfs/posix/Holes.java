package pgnfs.posix;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.List;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;
import pgnfs.model.Run;

/** Measures how much of a range of a file has no contents, which is what a write there adds. */
final class Holes {
  private Holes() {}

  /** For a range of a few chunks. */
  static long within(Draft draft, Inode file, long from, long to) {
    if (!file.isSparse()) {
      return beyondEnd(file, from, to);
    }
    long bytes = 0;
    for (Range<Long> range : unbuffered(draft, file, from, to).asRanges()) {
      long start = range.lowerEndpoint();
      long end = range.upperEndpoint();
      bytes += end - start - ExtentScan.bytesOf(draft.extents(file.number()).within(start, end));
    }
    return bytes;
  }

  /** Returns the parts of a range of a few chunks that no buffered write covers. */
  static RangeSet<Long> unbuffered(Draft draft, Inode file, long from, long to) {
    RangeSet<Long> holes = TreeRangeSet.create(List.of(Range.closedOpen(from, to)));
    DirtyFile dirty = draft.dirty(file.number());
    for (long index = Chunk.indexOf(from); index <= Chunk.indexOf(to - 1); index++) {
      DirtyChunk buffered = dirty == null ? null : dirty.chunks().get(index);
      for (Run write : buffered == null ? List.<Run>of() : buffered.writes()) {
        if (write.start() < to && from < write.end()) {
          holes.remove(Range.closedOpen(write.start(), write.end()));
        }
      }
    }
    return holes;
  }

  /** For a range of any length: an upper bound that reads no extent. */
  static long atMostWithin(Inode file, long from, long to) {
    long inside = file.attributes().size() - file.attributes().used();
    long beyond = beyondEnd(file, from, to);
    return beyond + Math.min(inside, to - from - beyond);
  }

  static long beyondEnd(Inode file, long from, long to) {
    return Math.max(0, to - Math.max(from, file.attributes().size()));
  }
}
