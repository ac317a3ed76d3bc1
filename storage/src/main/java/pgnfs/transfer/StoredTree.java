package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Name;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;
import pgnfs.store.TreeTables;

/**
 * Looks up what a volume has at the paths of a source, with few queries if those come directory by
 * directory. It keeps the listings along the last path, so an answer may be older than the import's
 * own changes.
 */
final class StoredTree {
  /** A listing of this many names costs about as much as one look-up. */
  private static final int NAMES_PER_QUERY = 32;

  /** A directory of up to this many names is listed at its first look-up. */
  private static final int SMALL = 256;

  private static final int PAGE = 5000;

  /** Keeps the listings, at about 500 bytes a name, within an eighth of the heap. */
  private static final long MAX_LISTED = Runtime.getRuntime().maxMemory() / 4096;

  /** Is shown the files in a directory. */
  interface Visitor {
    void visit(Name name, Inode file) throws IOException;
  }

  private final TreeTables tables;
  private final TreePath top;

  /** The volume's root, and the directories below it on the last path. */
  private final List<Level> levels = new ArrayList<>();

  private TreePath lastDirectory = TreePath.TOP;
  private @Nullable Level lastLevel;

  StoredTree(TreeTables tables, TreePath top) {
    this.tables = tables;
    this.top = top;
    levels.add(new Level(Bytes.EMPTY, tables.inode(Inode.ROOT).value().get(0)));
  }

  /** Returns the file at a path, without following any symbolic link. */
  @Nullable Inode find(TreePath path) {
    if (path.isTop()) {
      return top.isTop() ? levels.get(0).directory : childOf(descend(top.parent()), top.name());
    }
    return childOf(levelAt(path.parent()), path.name());
  }

  /**
   * Returns the directory that holds a file which {@link #find} has found. The root holds itself.
   */
  Inode holderOf(TreePath path) {
    Level level = path.isTop() ? descend(top.isTop() ? top : top.parent()) : levelAt(path.parent());
    return requireNonNull(level).directory;
  }

  /** Returns the inode number at a path, or zero. For a path elsewhere, it gives up no listing. */
  long numberAt(TreePath path) {
    Inode file =
        !path.isTop() && path.parent().equals(lastDirectory)
            ? find(path)
            : Placement.find(new LoadedTree(tables, List.of(top.resolve(path))), top.resolve(path));
    return file == null ? 0 : file.number();
  }

  Xattrs xattrsOf(Inode file) {
    return file.xattrBytes() == 0 ? Xattrs.NONE : tables.xattrs(file.number()).value();
  }

  /**
   * Visits the files in the directory at a path, if there is one. The visitor may look up others.
   */
  void list(TreePath path, Visitor visitor) throws IOException {
    Level level = levelAt(path);
    if (level == null) {
      return;
    }
    Map<Name, Inode> listing = level.load();
    if (listing != null) {
      for (Map.Entry<Name, Inode> each : listing.entrySet()) {
        visitor.visit(each.getKey(), each.getValue());
      }
      return;
    }
    for (List<TreeTables.Named> page = pageOf(level.directory, List.of());
        !page.isEmpty();
        page = pageOf(level.directory, page)) {
      for (TreeTables.Named each : page) {
        visitor.visit(each.entry().name(), inodeOf(each));
      }
    }
  }

  private @Nullable Level levelAt(TreePath directory) {
    if (lastLevel == null || !directory.equals(lastDirectory)) {
      lastLevel = descend(top.resolve(directory));
      lastDirectory = directory;
    }
    return lastLevel;
  }

  private @Nullable Level descend(TreePath fromRoot) {
    lastLevel = null;
    for (int depth = 1; depth <= fromRoot.depth(); depth++) {
      Name name = fromRoot.names().get(depth - 1);
      if (depth < levels.size() && levels.get(depth).name.equals(name.bytes())) {
        continue;
      }
      levels.subList(depth, levels.size()).clear();
      Inode next = levels.get(depth - 1).child(name);
      if (next == null || !next.isDirectory()) {
        return null;
      }
      levels.add(new Level(name.bytes(), next));
    }
    return levels.get(fromRoot.depth());
  }

  private static @Nullable Inode childOf(@Nullable Level level, Name name) {
    return level == null ? null : level.child(name);
  }

  private List<TreeTables.Named> pageOf(Inode directory, List<TreeTables.Named> before) {
    if (before.isEmpty()) {
      return tables.entries(directory.number(), 0, PAGE).value();
    }
    long after = before.get(before.size() - 1).entry().cookie();
    return before.size() < PAGE
        ? List.of()
        : tables.entries(directory.number(), after, PAGE).value();
  }

  private static Inode inodeOf(TreeTables.Named named) {
    return requireNonNull(named.inode(), "a name has no inode: run pgnfs check");
  }

  /** A directory. It is listed once the look-ups in it have cost as much as that will. */
  private final class Level {
    private final Bytes name;
    private final Inode directory;
    private @Nullable Map<Name, Inode> listing;
    private long lookups;
    private @Nullable Name lastName;
    private @Nullable Inode lastFile;

    Level(Bytes name, Inode directory) {
      this.name = name;
      this.directory = directory;
    }

    @Nullable Inode child(Name wanted) {
      Map<Name, Inode> all =
          directory.entries() <= SMALL + lookups * NAMES_PER_QUERY ? load() : listing;
      if (all != null) {
        return all.get(wanted);
      }
      if (!wanted.equals(lastName)) {
        lookups++;
        lastFile =
            tables.entry(directory.number(), wanted).value().stream()
                .map(StoredTree::inodeOf)
                .findFirst()
                .orElse(null);
        lastName = wanted;
      }
      return lastFile;
    }

    /** Returns null if there is no room for the listing. */
    @Nullable Map<Name, Inode> load() {
      if (listing == null
          && directory.entries() + levels.stream().mapToLong(Level::listed).sum() <= MAX_LISTED) {
        Map<Name, Inode> all = new LinkedHashMap<>();
        if (directory.entries() > 0) {
          for (List<TreeTables.Named> page = pageOf(directory, List.of());
              !page.isEmpty();
              page = pageOf(directory, page)) {
            page.forEach(each -> all.put(each.entry().name(), inodeOf(each)));
          }
        }
        listing = all;
      }
      return listing;
    }

    private long listed() {
      return listing == null ? 0 : listing.size();
    }
  }
}
