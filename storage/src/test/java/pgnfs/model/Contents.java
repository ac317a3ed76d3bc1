package pgnfs.model;

import com.google.common.collect.Range;
import com.google.common.collect.RangeMap;
import com.google.common.collect.TreeRangeMap;
import java.util.List;
import pgnfs.fs.Bytes;

/** The bytes of a modelled file: for each offset, the write that last covered it. */
final class Contents {
  private record Write(long offset, Bytes data) {}

  private final RangeMap<Long, Write> writes = TreeRangeMap.create();

  void write(long offset, Bytes data) {
    writes.put(Range.closedOpen(offset, offset + data.length()), new Write(offset, data));
  }

  void truncate(long size) {
    writes.remove(Range.atLeast(size));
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
