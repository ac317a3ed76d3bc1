package pgnfs.model;

import com.google.common.collect.Range;
import com.google.common.collect.RangeMap;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeMap;
import com.google.common.collect.TreeRangeSet;
import java.util.List;
import java.util.Optional;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Region;

/** The bytes of a modelled file: for each offset, the write that last covered it. */
final class Contents {
  private static final Bytes ZEROS = Bytes.wrap(new byte[FileSystem.MAX_TRANSFER]);

  private record Write(long offset, Bytes data) {}

  private final RangeMap<Long, Write> writes = TreeRangeMap.create();

  void write(long offset, Bytes data) {
    writes.put(Range.closedOpen(offset, offset + data.length()), new Write(offset, data));
  }

  /** Fills the holes of a range with zeros. */
  void allocate(long offset, int length) {
    List<Range<Long>> data = ranges();
    for (int done = 0; done < length; done += ZEROS.length()) {
      long start = offset + done;
      RangeSet<Long> holes =
          TreeRangeSet.create(
              List.of(Range.closedOpen(start, start + Math.min(length - done, ZEROS.length()))));
      holes.removeAll(data);
      holes.asRanges().forEach(hole -> writes.put(hole, new Write(start, ZEROS)));
    }
  }

  void takeAll(Contents other) {
    writes.putAll(other.writes);
  }

  void truncate(long size) {
    writes.remove(Range.atLeast(size));
  }

  void erase(long offset, long length) {
    writes.remove(Range.closedOpen(offset, offset + length));
  }

  /** Takes over a range of a file, which may be this one, with its holes. */
  void copy(Contents source, long from, long to, long length) {
    long shift = to - from;
    RangeMap<Long, Write> moved = TreeRangeMap.create();
    source
        .writes
        .subRangeMap(Range.closedOpen(from, from + length))
        .asMapOfRanges()
        .forEach(
            (range, write) ->
                moved.put(
                    Range.closedOpen(range.lowerEndpoint() + shift, range.upperEndpoint() + shift),
                    new Write(write.offset() + shift, write.data())));
    erase(to, length);
    writes.putAll(moved);
  }

  /** Returns the first offset of a region from the given one on, if there is any. */
  Optional<Long> seek(long from, Region wanted) {
    RangeSet<Long> data = TreeRangeSet.create(ranges());
    RangeSet<Long> region = wanted == Region.DATA ? data : data.complement();
    return region.subRangeSet(Range.atLeast(from)).asRanges().stream()
        .findFirst()
        .map(Range::lowerEndpoint);
  }

  Bytes read(long offset, int length) {
    byte[] result = new byte[length];
    writes
        .subRangeMap(Range.closedOpen(offset, offset + length))
        .asMapOfRanges()
        .forEach(
            (range, write) ->
                write
                    .data()
                    .slice((int) (range.lowerEndpoint() - write.offset()), length(range))
                    .copyTo(result, (int) (range.lowerEndpoint() - offset)));
    return Bytes.wrap(result);
  }

  /** Returns the ranges that hold data. None is longer than one write. */
  List<Range<Long>> ranges() {
    return List.copyOf(writes.asMapOfRanges().keySet());
  }

  long used() {
    return ranges().stream().mapToLong(Contents::length).sum();
  }

  static int length(Range<Long> range) {
    return (int) (range.upperEndpoint() - range.lowerEndpoint());
  }
}
