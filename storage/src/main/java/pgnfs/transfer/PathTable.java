package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import pgnfs.fs.Name;

/** A number for each of any quantity of paths. */
final class PathTable implements Closeable {
  private final SpooledTable table = new SpooledTable();

  void put(TreePath path, long value) throws IOException {
    table.add(hash(path), new SpooledTable.Row(path, value, 0));
  }

  /** Returns the value that was put last. */
  Optional<Long> get(TreePath path) throws IOException {
    return table.find(hash(path), row -> row.path().equals(path)).map(SpooledTable.Row::first);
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

  @Override
  public void close() throws IOException {
    table.close();
  }
}
