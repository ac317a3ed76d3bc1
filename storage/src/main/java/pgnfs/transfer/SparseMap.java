package pgnfs.transfer;

import com.google.common.base.Splitter;
import com.google.common.primitives.ImmutableLongArray;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;

/** Where a tar member's data belongs. GNU tar has four ways to say so, and all are read. */
final class SparseMap {
  /** The map comes before the data, and so must be kept: at most 16 MiB of it. */
  private static final int MAX_REGIONS = 1 << 20;

  private static final int MAX_DIGITS = 20;

  /** The start and the end of each region. */
  private final ImmutableLongArray.Builder bounds = ImmutableLongArray.builder();

  private long regions;
  private long end;
  private long dataBytes;
  private boolean isDisordered;

  /** Returns the size that a member has with its holes. */
  static long sizeOf(TarInput.Header header, TarInput tar) throws IOException {
    Pax pax = header.pax();
    long plain =
        header.entry().isOldGNUSparse() ? header.number(TarInput.Field.REAL_SIZE) : tar.remaining();
    return pax.number("GNU.sparse.realsize", pax.number("GNU.sparse.size", plain));
  }

  /** Reads a regular member's map, which leaves the stream at the start of its data. */
  static Contents contentsOf(TarInput.Header header, TarInput tar, long size) throws IOException {
    Pax pax = header.pax();
    SparseMap map = header.oldMap();
    if (pax.number("GNU.sparse.major", 0) == 1) {
      map.readLines(tar);
    } else if (pax.get("GNU.sparse.map").isPresent()) {
      List<String> numbers = Splitter.on(',').splitToList(pax.get("GNU.sparse.map").get());
      for (int i = 1; i < numbers.size(); i += 2) {
        map.add(Pax.parseNumber(numbers.get(i - 1)), Pax.parseNumber(numbers.get(i)));
      }
    } else if (pax.get("GNU.sparse.size").isPresent()) {
      Iterator<String> starts = pax.all("GNU.sparse.offset").iterator();
      Iterator<String> lengths = pax.all("GNU.sparse.numbytes").iterator();
      while (starts.hasNext() && lengths.hasNext()) {
        map.add(Pax.parseNumber(starts.next()), Pax.parseNumber(lengths.next()));
      }
    } else if (!header.entry().isOldGNUSparse()) {
      map.add(0, size);
    }
    return map.over(tar, size);
  }

  void add(long start, long length) {
    if (length > 0 && ++regions <= MAX_REGIONS) {
      isDisordered |= start < end || start + length < 0;
      end = start + length;
      dataBytes += length;
      bounds.add(start).add(end);
    }
  }

  /** Format 1.0 has a count and then pairs of numbers, one to a line, in whole blocks. */
  private void readLines(TarInput tar) throws IOException {
    long stored = tar.remaining();
    for (long left = readLine(tar); left > 0; left--) {
      add(readLine(tar), readLine(tar));
    }
    tar.read(TarInput.paddingAfter(stored - tar.remaining()));
  }

  private static long readLine(TarInput tar) throws IOException {
    var digits = new StringBuilder();
    for (byte next = tar.read(1).get(0);
        next != '\n' && digits.length() < MAX_DIGITS;
        next = tar.read(1).get(0)) {
      digits.append((char) next);
    }
    return Pax.parseNumber(digits.toString());
  }

  private Contents over(TarInput tar, long size) throws Refusal {
    if (regions > MAX_REGIONS) {
      throw new Refusal("it has more than " + MAX_REGIONS + " holes");
    }
    if (isDisordered || end > size || dataBytes != tar.remaining()) {
      throw new Refusal("its map of holes is damaged");
    }
    ImmutableLongArray all = bounds.build();
    return new Contents() {
      @Override
      public void regions(RegionVisitor visitor) throws IOException {
        for (int i = 0; i < all.length(); i += 2) {
          visitor.visit(all.get(i), all.get(i + 1));
        }
      }

      @Override
      public void read(PieceVisitor visitor) throws IOException {
        readRegions((start, length) -> tar.read(length), visitor);
      }
    };
  }
}
