package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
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
  private static final int MAX_AHEAD = 2000;

  /** Its thread ends when it has been idle for a while. */
  private static final Executor READER =
      new ThreadPoolExecutor(
          0, 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Daemons.named("listing"));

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
      levels.add(levels.get(depth - 1).enter(name, next));
    }
    return levels.get(fromRoot.depth());
  }

  private static @Nullable Inode childOf(@Nullable Level level, Name name) {
    return level == null ? null : level.child(name);
  }

  private Map<Name, Inode> listingOf(Inode directory) {
    Map<Name, Inode> all = new LinkedHashMap<>();
    for (List<TreeTables.Named> page = pageOf(directory, List.of());
        !page.isEmpty();
        page = pageOf(directory, page)) {
      page.forEach(each -> all.put(each.entry().name(), inodeOf(each)));
    }
    return all;
  }

  private static <T> T await(CompletableFuture<T> result) {
    try {
      return result.join();
    } catch (CompletionException e) {
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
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

    /** The listing, if it was asked for before the source came here. */
    private @Nullable CompletableFuture<Map<Name, Inode>> ahead;

    /**
     * The subdirectories that the source has not come to yet, if it goes by the listing's order.
     */
    private @Nullable Iterator<Map.Entry<Name, Inode>> unvisited;

    private @Nullable Level expected;

    Level(Bytes name, Inode directory) {
      this.name = name;
      this.directory = directory;
    }

    @Nullable Inode child(Name wanted) {
      Map<Name, Inode> all =
          ahead != null || directory.entries() <= SMALL + lookups * NAMES_PER_QUERY
              ? load()
              : listing;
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

    /**
     * Goes to a subdirectory, and has the next one listed meanwhile. A source tends to have the
     * order of the import that made them. Once it departs from that for good, nothing more is read
     * ahead.
     */
    Level enter(Name subdirectory, Inode found) {
      Level entered =
          expected != null && expected.directory.number() == found.number()
              ? expected
              : new Level(subdirectory.bytes(), found);
      if (listing != null && (unvisited == null || entered == expected)) {
        if (unvisited == null) {
          unvisited =
              listing.entrySet().stream()
                  .filter(each -> each.getValue().isDirectory())
                  .dropWhile(each -> !each.getKey().equals(subdirectory))
                  .skip(1)
                  .iterator();
        }
        expected = unvisited.hasNext() ? readAhead(unvisited.next()) : null;
      }
      return entered;
    }

    private Level readAhead(Map.Entry<Name, Inode> subdirectory) {
      var next = new Level(subdirectory.getKey().bytes(), subdirectory.getValue());
      if (next.directory.entries() > 0 && next.directory.entries() <= MAX_AHEAD) {
        next.ahead = CompletableFuture.supplyAsync(() -> listingOf(next.directory), READER);
      }
      return next;
    }

    /** Returns null if there is no room for the listing. */
    @Nullable Map<Name, Inode> load() {
      if (listing == null
          && directory.entries() + levels.stream().mapToLong(Level::listed).sum() <= MAX_LISTED) {
        listing =
            directory.entries() == 0
                ? Map.of()
                : ahead != null ? await(ahead) : listingOf(directory);
      }
      return listing;
    }

    private long listed() {
      return (listing == null ? 0 : listing.size())
          + (expected != null && expected.ahead != null ? expected.directory.entries() : 0);
    }
  }
}
