package pgnfs.posix;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Range;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.Region;
import pgnfs.fs.Sought;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;

/** Finds data and holes, in stored extents and buffered writes alike. */
public final class Seeking {
  private Seeking() {}

  public static Sought seek(PublishedRows rows, Caller caller, FileOffset from, Region wanted) {
    Inode file = rows.file(from.file()).requireRegular();
    Permissions.requireReadable(caller, file);
    long size = file.attributes().size();
    if (from.offset() < 0 || from.offset() >= size) {
      return new Sought(file.attributes(), size);
    }
    Inode stored = requireNonNull(rows.storedInode(file.number()));
    if (stored.attributes().used() == size) { // It has no hole.
      return new Sought(file.attributes(), wanted == Region.DATA ? from.offset() : size);
    }
    Iterator<Range<Long>> data = data(rows, stored, from.offset(), size);
    long found = wanted == Region.DATA ? firstData(data, size) : firstHole(data, from.offset());
    return new Sought(file.attributes(), found);
  }

  private static long firstData(Iterator<Range<Long>> data, long size) {
    return data.hasNext() ? data.next().lowerEndpoint() : size;
  }

  private static long firstHole(Iterator<Range<Long>> data, long from) {
    long end = from;
    while (data.hasNext()) {
      Range<Long> next = data.next();
      if (next.lowerEndpoint() > end) {
        break;
      }
      end = Math.max(end, next.upperEndpoint());
    }
    return end;
  }

  /** Returns the ranges that hold data, by their start. They may overlap. */
  private static Iterator<Range<Long>> data(PublishedRows rows, Inode stored, long from, long to) {
    Comparator<Range<Long>> byStart = Comparator.comparing(Range::lowerEndpoint);
    DirtyFile dirty = rows.dirty(stored.number());
    Stream<DirtyChunk> chunks = dirty == null ? Stream.empty() : dirty.chunks().values().stream();
    Iterator<Range<Long>> buffered =
        chunks
            .flatMap(chunk -> chunk.writes().stream())
            .filter(run -> run.end() > from)
            .map(run -> Range.closedOpen(Math.max(run.start(), from), run.end()))
            .sorted(byStart)
            .iterator();
    Iterator<Range<Long>> extents =
        Iterators.transform(
            new ExtentScan(rows, stored, from, to),
            extent -> Range.closedOpen(extent.start(), extent.end()));
    return Iterators.mergeSorted(List.of(extents, buffered), byStart);
  }
}
