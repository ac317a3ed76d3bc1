package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.OptionalLong;
import pgnfs.fs.Name;

/** A number for each of any quantity of paths. It is a hash table whose chains are on disk. */
final class PathTable implements Closeable {
  private static final int BUCKETS = 1 << 20;

  private final Spool spool = new Spool();

  /** The place of each chain's first item plus one, so that zero is the end. Made at first need. */
  private long[] heads = {};

  void put(TreePath path, long value) throws IOException {
    if (heads.length == 0) {
      heads = new long[BUCKETS];
    }
    long hash = hash(path);
    heads[bucket(hash)] = spool.append(path, heads[bucket(hash)], value) + 1;
  }

  /** Returns the value that was put last. */
  OptionalLong get(TreePath path) throws IOException {
    for (long next = heads.length == 0 ? 0 : heads[bucket(hash(path))]; next != 0; ) {
      Spool.Item item = spool.read(next - 1);
      if (item.path().equals(path)) {
        return OptionalLong.of(item.numbers().get(1));
      }
      next = item.numbers().get(0);
    }
    return OptionalLong.empty();
  }

  boolean contains(TreePath path) throws IOException {
    return get(path).isPresent();
  }

  /** Adds a path and the directories above it, to a table that is filled in no other way. */
  void addWithAncestors(TreePath path) throws IOException {
    for (TreePath next = path; !contains(next); next = next.isTop() ? next : next.parent()) {
      put(next, 0);
    }
  }

  /** A list's own hash would be equal for many paths whose names are numbers. */
  private static long hash(TreePath path) {
    long hash = 0;
    for (Name name : path.names()) {
      hash = (hash + name.bytes().crc32c()) * 0x9e37_79b9_7f4a_7c15L;
    }
    return hash;
  }

  private static int bucket(long hash) {
    return Math.floorMod(Long.hashCode(hash), BUCKETS);
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
