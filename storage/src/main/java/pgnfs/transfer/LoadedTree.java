package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Name;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;
import pgnfs.posix.PublishedRows;
import pgnfs.store.TreeTables;

/** The names and files that lie along some paths of a volume, as its tables have them. */
final class LoadedTree implements PublishedRows {
  private final TreeTables tables;
  private final Map<Long, Inode> inodes = new HashMap<>();
  private final Map<Entry.Key, Optional<Entry>> entries = new HashMap<>();

  LoadedTree(TreeTables tables, List<TreePath> paths) {
    this.tables = tables;
    tables.inode(Inode.ROOT).value().forEach(root -> inodes.put(Inode.ROOT, root));
    load(Map.of(Inode.ROOT, paths), 0);
  }

  /** Reads one level by one query, given the paths that have reached each of its directories. */
  private void load(Map<Long, List<TreePath>> reached, int depth) {
    Map<Entry.Key, List<TreePath>> wanted = new HashMap<>();
    reached.forEach(
        (directory, paths) ->
            paths.stream()
                .filter(path -> path.depth() > depth)
                .collect(Collectors.groupingBy(path -> path.names().get(depth)))
                .forEach((name, some) -> wanted.put(new Entry.Key(directory, name), some)));
    if (wanted.isEmpty()) {
      return;
    }
    wanted.keySet().forEach(key -> entries.put(key, Optional.empty()));
    Map<Long, List<TreePath>> next = new HashMap<>();
    for (TreeTables.Named found : tables.entries(List.copyOf(wanted.keySet()))) {
      Inode file = requireNonNull(found.inode(), "a name has no inode: run pgnfs check");
      entries.put(found.entry().key(), Optional.of(found.entry()));
      inodes.put(file.number(), file);
      next.put(file.number(), requireNonNull(wanted.get(found.entry().key())));
    }
    load(next, depth + 1);
  }

  @Override
  public @Nullable Inode storedInode(long number) {
    return inodes.get(number);
  }

  @Override
  public @Nullable Entry entry(long directory, Name name) {
    return requireNonNull(entries.get(new Entry.Key(directory, name)), "not loaded").orElse(null);
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    return null;
  }

  @Override
  public Xattrs xattrs(Inode file) {
    return file.xattrBytes() == 0 ? Xattrs.NONE : tables.xattrs(file.number()).value();
  }

  @Override
  public EntryPage entries(long directory, long afterCookie, int limit) {
    throw new UnsupportedOperationException("an import lists no directory");
  }

  @Override
  public Chunk chunk(Inode stored, long index) {
    return tables.chunk(stored.number(), index).value();
  }

  @Override
  public List<Extent> extents(long inode, long from, long to, int limit) {
    return tables.extents(inode, from, to, limit).value();
  }

  @Override
  public long bytesIn(long inode, long from, long to) {
    return tables.bytesIn(inode, from, to).value();
  }
}
