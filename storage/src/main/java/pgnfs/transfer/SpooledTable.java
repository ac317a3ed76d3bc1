package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A hash table of paths with numbers, whose chains are on disk. It takes a few bytes of memory for
 * each.
 */
final class SpooledTable implements Closeable {
  private static final int FIRST_BUCKETS = 1 << 12;
  private static final int GROWTH = 16;
  private static final int MAX_CHAIN = 4;

  /** A path and its two numbers. */
  record Row(TreePath path, long first, long second) {}

  private Spool spool = new Spool();

  /** The place of each chain's first item plus one, so that zero is the end. */
  private long[] heads = new long[FIRST_BUCKETS];

  private long count;

  void add(long hash, Row row) throws IOException {
    if (++count > (long) MAX_CHAIN * heads.length) {
      grow();
    }
    link(hash, row);
  }

  /** Returns the row that was added last of those that have a hash and match. */
  Optional<Row> find(long hash, Predicate<Row> matches) throws IOException {
    for (long next = heads[bucket(hash)]; next != 0; ) {
      Spool.Item item = spool.read(next - 1);
      if (matches.test(rowOf(item))) {
        return Optional.of(rowOf(item));
      }
      next = item.numbers().get(0);
    }
    return Optional.empty();
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }

  private void grow() throws IOException {
    try (Spool old = spool) {
      spool = new Spool();
      heads = new long[heads.length * GROWTH];
      for (long at = 0; at < old.size(); ) {
        Spool.Item item = old.read(at);
        link(item.numbers().get(1), rowOf(item));
        at = item.end();
      }
    }
  }

  private void link(long hash, Row row) throws IOException {
    int bucket = bucket(hash);
    heads[bucket] = spool.append(row.path(), heads[bucket], hash, row.first(), row.second()) + 1;
  }

  private static Row rowOf(Spool.Item item) {
    return new Row(item.path(), item.numbers().get(2), item.numbers().get(3));
  }

  private int bucket(long hash) {
    return Math.floorMod(Long.hashCode(hash), heads.length);
  }
}
