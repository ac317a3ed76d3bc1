package pgnfs.read;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.View;
import pgnfs.fs.WouldBlock;
import pgnfs.leader.Lease;
import pgnfs.model.Inode;
import pgnfs.posix.Rows;
import pgnfs.store.TreeTables;

/**
 * Carries out {@link FileSystem#locate}. A row records its newest name, so the way up needs only
 * the caches, except for a file with hard links.
 */
public final class Locator {
  /** The most directories that either cache keeps for a volume. */
  private static final int MAX_KEPT = 20_000;

  /** To follow more ways up would hold a thread that must not wait. */
  private static final int FEW_HOLDERS = 16;

  /** A file's names change only with its change attribute. */
  private record Version(InodeId file, long change) {}

  private final Lease lease;
  private final TreeTables tables;

  // Most volumes are never asked, and so need neither.
  private final Supplier<Cache<Version, List<Long>>> holders =
      Suppliers.memoize(
          () ->
              Caffeine.newBuilder()
                  .maximumWeight(MAX_KEPT)
                  .weigher((Version file, List<Long> directories) -> 1 + directories.size() / 8)
                  .executor(Runnable::run)
                  .build());
  private final Supplier<Cache<InodeId, List<Name>>> lastSeen =
      Suppliers.memoize(
          () -> Caffeine.newBuilder().maximumSize(MAX_KEPT).executor(Runnable::run).build());

  public Locator(Lease lease, TreeTables tables) {
    this.lease = lease;
    this.tables = tables;
  }

  public List<List<Name>> locate(Views views, InodeId id) {
    if (id.view().kind() == View.Kind.PAST) {
      List<Name> then = views.query(id, rows -> pathThen(rows, rows.file(id)));
      return List.of(then);
    }
    var live = new InodeId(id.number(), id.generation());
    Inode file = views.live(rows -> requireNonNull(rows.storedInode(rows.file(live).number())));
    List<Long> directories = directoriesOf(file, views.mayWait());
    List<List<Name>> paths = views.live(rows -> pathsOf(rows, directories));
    if (file.isDirectory()) {
      return paths;
    }
    if (paths.isEmpty()) {
      List<Name> last = file.attributes().links() == 0 ? lastSeen.get().getIfPresent(live) : null;
      return last == null ? paths : List.of(last);
    }
    if (paths.size() == 1 && !paths.get(0).equals(lastSeen.get().getIfPresent(live))) {
      lastSeen.get().put(live, paths.get(0));
    }
    return paths;
  }

  private List<Long> directoriesOf(Inode file, boolean mayWait) {
    int links = file.attributes().links();
    if (file.isDirectory()) {
      return List.of(file.number());
    }
    if (links == 0 || (links == 1 && !file.name().isEmpty())) {
      return file.parent() == 0 ? List.of() : List.of(file.parent());
    }
    var version = new Version(file.attributes().id(), file.attributes().change());
    List<Long> known = holders.get().getIfPresent(version);
    if (!mayWait && (known == null || known.size() > FEW_HOLDERS)) {
      throw new WouldBlock();
    }
    if (known == null) {
      known = lease.patiently(() -> tables.holders(file.number()));
      holders.get().put(version, known);
    }
    return known;
  }

  /** Leaves out the directories that have gone. */
  private static List<List<Name>> pathsOf(Rows rows, List<Long> directories) {
    List<List<Name>> paths = new ArrayList<>();
    for (long number : directories) {
      Inode directory = rows.storedInode(number);
      if (directory != null && directory.isDirectory()) {
        paths.add(namesOf(rows.ancestry(directory)));
      }
    }
    return paths;
  }

  /** A file whose newest name was not below the view's top counts as lying in that. */
  private static List<Name> pathThen(Rows past, Inode file) {
    Inode directory = file.isDirectory() ? file : recordedParent(past, file);
    List<Inode> above = directory == null ? List.of() : past.ancestry(directory);
    long top = past.view().top();
    boolean isBelowTop = top == Inode.ROOT || above.stream().anyMatch(each -> each.number() == top);
    return namesOf(isBelowTop ? above : past.ancestry(past.referenced(top)));
  }

  private static @Nullable Inode recordedParent(Rows rows, Inode file) {
    return file.name().isEmpty() ? null : rows.storedInode(file.parent());
  }

  private static List<Name> namesOf(List<Inode> bottomUp) {
    return Lists.reverse(bottomUp).stream().map(each -> new Name(each.name())).toList();
  }
}
