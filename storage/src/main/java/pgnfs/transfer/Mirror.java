package pgnfs.transfer;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.model.Inode;

/**
 * Compares a source with what the volume has, and passes on to the target only what differs.
 *
 * <p>The target stores in the background, so the volume is not asked about a path that this import
 * has changed: an archive may well list one twice.
 */
final class Mirror implements Sink {
  /** Tells whether the source has a name in some directory. */
  interface SourceNames {
    boolean has(Name name) throws IOException;
  }

  private static final long FILE = 0;
  private static final long DIRECTORY = 1;
  private static final long REMOVED = 2;

  private final Target target;
  private final StoredTree stored;
  private final ImportOptions options;
  private final Report report;

  /** What this import has last done at each path that it changed. */
  private final PathTable changed = new PathTable();

  /** The directories in or below which it has changed a name. */
  private final PathTable disturbed = new PathTable();

  /** The directories that had an ACL, and have been given another or none. */
  private final PathTable reprotected = new PathTable();

  /** The directories that were as in the source, with their times. */
  private final Spool unchanged = new Spool();

  /** Partial files of an earlier import, which this one may yet continue. */
  private final Spool partials = new Spool();

  Mirror(Target target, StoredTree stored, ImportOptions options, Report report) {
    this.target = target;
    this.stored = stored;
    this.options = options;
    this.report = report;
  }

  ImportOptions options() {
    return options;
  }

  /** Tells whether the volume has a regular file at a path that might need no copying. */
  boolean mayKeep(TreePath path) {
    Inode found = options.comparesContents() ? null : stored.find(path);
    return found != null && found.attributes().type() == FileType.REGULAR;
  }

  /**
   * Counts a regular file as done, if the volume has one with the same size, time and attributes.
   */
  boolean tryKeep(Member member) throws IOException {
    Inode found = untouched(member.path());
    boolean isKept = found != null && isTwin(found, member);
    if (isKept) {
      countUnchanged();
    }
    return isKept;
  }

  @Override
  public void add(Member member, Contents contents) throws IOException {
    Inode found = untouched(member.path());
    if (found != null && found.isDirectory() && member.isDirectory()) {
      merge(found, member);
    } else if (found != null && isTwin(found, member)) {
      if (options.comparesContents()
          && member.type() == FileType.REGULAR
          && !target.compare(member, contents, found)) {
        note(member.path(), FILE);
      } else {
        countUnchanged();
      }
    } else if (found != null
        && !options.comparesContents()
        && Placement.isAdjustable(found, member)) {
      target.adjust(member);
      note(member.path(), FILE);
    } else {
      makeWay(found, member);
      target.add(member, contents);
      noteReplaced(found, member);
    }
  }

  @Override
  public void link(Member member, TreePath existing) throws IOException {
    Inode found = untouched(member.path());
    if (found != null
        && found.attributes().links() > 1
        && !found.isDirectory()
        && !changed.contains(existing)
        && stored.numberAt(existing) == found.number()) {
      countUnchanged();
    } else {
      makeWay(found, member);
      target.link(member, existing);
      noteReplaced(found, member);
    }
  }

  /** Removes those files of a directory that the source does not have. */
  void prune(TreePath directory, SourceNames source) throws IOException {
    stored.list(
        directory,
        (name, file) -> {
          if (source.has(name)) {
            return;
          }
          if (TreePath.isPartial(name) && !file.isDirectory()) {
            partials.append(directory.child(name));
          } else {
            removeTree(directory.child(name), file);
          }
        });
  }

  /**
   * Treats an excluded file as one that the source lacks. The volume's may be of a type that is not
   * excluded.
   */
  void passOver(TreePath path) throws IOException {
    Inode found = options.deletes() ? stored.find(path) : null;
    if (found != null) {
      removeTree(path, found);
    }
  }

  /** Does the same as {@link #prune} at every level below a directory. */
  void pruneTree(TreePath directory, PathTable listed) throws IOException {
    stored.list(
        directory,
        (name, file) -> {
          TreePath path = directory.child(name);
          if (!listed.contains(path)) {
            removeTree(path, file);
          } else if (file.isDirectory() && !options.excludes(path, true)) {
            pruneTree(path, listed);
          }
        });
  }

  @Override
  public void finish() throws IOException {
    for (long at = 0; at < partials.size(); ) {
      Spool.Item item = partials.read(at);
      remove(item.path(), false);
      at = item.end();
    }
    for (long at = 0; at < unchanged.size(); ) {
      Spool.Item item = unchanged.read(at);
      if (disturbed.contains(item.path()) && !changed.contains(item.path())) {
        target.keepTimes(item.path(), item.numbers().get(0), item.numbers().get(1));
      }
      at = item.end();
    }
    target.finish();
  }

  @Override
  public void close() throws IOException {
    try (changed;
        disturbed;
        reprotected;
        unchanged;
        partials) {
      target.close();
    }
  }

  /** Returns what the volume has at a path, unless this import has changed that. */
  private @Nullable Inode untouched(TreePath path) throws IOException {
    Inode found = stored.find(path);
    return found == null || changed.contains(path) ? null : found;
  }

  /**
   * What the volume's directory was before this import does not show what such a file should
   * inherit.
   */
  private boolean hasOutdatedAcl(Inode found, Member member) throws IOException {
    return member.acl() == null
        && found.acl() != null
        && !member.path().isTop()
        && reprotected.contains(member.path().parent());
  }

  private boolean isTwin(Inode found, Member member) throws IOException {
    return Placement.isTwin(stored.holderOf(member.path()), found, member)
        && !hasOutdatedAcl(found, member)
        && stored.xattrsOf(found).equals(member.xattrs());
  }

  /** Only a mirror takes from a directory the attributes and the ACL that the source's lacks. */
  private void merge(Inode found, Member member) throws IOException {
    boolean isEqual =
        options.deletes()
            ? Placement.isTwinDirectory(stored.holderOf(member.path()), found, member)
                && !hasOutdatedAcl(found, member)
                && stored.xattrsOf(found).equals(member.xattrs())
            : Placement.isMerged(found, member)
                && stored
                    .xattrsOf(found)
                    .values()
                    .entrySet()
                    .containsAll(member.xattrs().values().entrySet());
    if (isEqual) {
      countUnchanged();
      unchanged.append(member.path(), Nanos.of(member.atime()), Nanos.of(member.mtime()));
      return;
    }
    if (options.deletes()) {
      if (found.acl() != null
          && (hasOutdatedAcl(found, member)
              || !Placement.keepsProtection(stored.holderOf(member.path()), found, member))) {
        reprotected.put(member.path(), DIRECTORY);
      }
      target.adjust(member);
    } else {
      target.add(member, Contents.NONE);
    }
    changed.put(member.path(), DIRECTORY);
  }

  /**
   * Removes a file where a member needs a directory, or the reverse. That takes a mirror, unless
   * the same archive has just put it there.
   */
  private void makeWay(@Nullable Inode found, Member member) throws IOException {
    TreePath path = member.path();
    if (found == null
        && changed.get(path).orElse(REMOVED) == (member.isDirectory() ? FILE : DIRECTORY)) {
      remove(path, !member.isDirectory());
    } else if (options.deletes() && found == null && !path.isTop()) {
      clearPathOf(path.parent());
    } else if (options.deletes()
        && found != null
        && found.isDirectory() != member.isDirectory()
        && !path.isTop()) {
      removeTree(path, found);
    }
  }

  /** An archive need not list a directory. */
  private void clearPathOf(TreePath directory) throws IOException {
    for (TreePath path = directory;
        !path.isTop() && !disturbed.contains(path);
        path = path.parent()) {
      Inode found = untouched(path);
      if (found != null) {
        if (!found.isDirectory()) {
          removeTree(path, found);
        }
        return;
      }
    }
  }

  /** Returns false if something in it is excluded, and so stays. */
  private boolean removeTree(TreePath path, Inode file) throws IOException {
    if (options.excludes(path, file.isDirectory())
        || !report.attempt(path, () -> Limits.checkDepth(path))) {
      return false;
    }
    var isEmptied = new AtomicBoolean(true);
    if (file.isDirectory()) {
      stored.list(
          path,
          (name, child) -> isEmptied.compareAndSet(!removeTree(path.child(name), child), false));
    }
    if (isEmptied.get() && changed.get(path).orElse(FILE) != REMOVED) {
      remove(path, file.isDirectory());
    }
    return isEmptied.get();
  }

  private void remove(TreePath path, boolean isDirectory) throws IOException {
    target.remove(path, isDirectory);
    note(path, REMOVED);
  }

  /** Most archives have whole seconds only. */
  private void noteReplaced(@Nullable Inode found, Member member) throws IOException {
    if (found != null
        && !found.isDirectory()
        && (options.deletes() || !member.isDirectory())
        && found.attributes().mtime().getEpochSecond() > member.mtime().getEpochSecond()) {
      report.replacedNewer();
    }
    note(member.path(), member.isDirectory() ? DIRECTORY : FILE);
  }

  private void note(TreePath path, long what) throws IOException {
    changed.put(path, what);
    if (!path.isTop()) {
      disturbed.addWithAncestors(path.parent());
    }
  }

  private void countUnchanged() {
    report.copiedFile();
    report.foundUnchanged();
  }
}
