package pgnfs.transfer;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgnfs.fs.AclXdr;
import pgnfs.model.Extent;
import pgnfs.posix.Rows;
import pgnfs.transfer.Importer.Piece;

/**
 * Files that are stored together. The order within a batch is lost, so it takes no file whose fate
 * could depend on that, as that of a second member with the same name does.
 */
final class Batch {
  /** Bounds memory. */
  static final int MAX_BYTES = 8 << 20;

  /** Bounds the time for which NFS clients' commits wait for that of a batch. */
  static final int MAX_ROWS = 500;

  /**
   * A file with all its data.
   *
   * @param adjusts whether it is there already, and only gets the member's attributes
   */
  record Whole(Member member, List<Piece> pieces, boolean adjusts) {}

  /** A file or an empty directory that is to go. These come first, in their order. */
  record Gone(TreePath path, boolean isDirectory) {}

  /** A further name for a file. */
  record Link(TreePath path, TreePath existing) {}

  private final List<Whole> files = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();
  private final List<Gone> removals = new ArrayList<>();

  /** The paths of members and of the files that are linked to. */
  private final Set<TreePath> named = new HashSet<>();

  private final Set<TreePath> directories = new HashSet<>();
  private final Set<TreePath> others = new HashSet<>();
  private long bytes;
  private int rows;

  /** Counts a tiny piece as its share of a batch's rows. */
  static long weight(Piece piece) {
    return Math.max(piece.blob().length(), MAX_BYTES / MAX_ROWS / 2);
  }

  boolean isFull() {
    return bytes >= MAX_BYTES || rows >= MAX_ROWS;
  }

  boolean conflictsWith(TreePath path, boolean isDirectory) {
    return named.contains(path)
        || (!isDirectory && directories.contains(path))
        || path.ancestors().anyMatch(others::contains);
  }

  void add(Whole file) {
    Member member = file.member();
    files.add(file);
    note(member.path(), member.isDirectory());
    // These travel as hexadecimal text.
    bytes += 4L * (member.target().length() + member.xattrs().bytes());
    bytes += member.acl() == null ? 0 : 4L * AclXdr.encode(member.acl()).length();
    bytes += file.pieces().stream().mapToLong(Batch::weight).sum();
    rows += member.xattrs().values().size();
  }

  void add(Link link) {
    links.add(link);
    note(link.path(), false);
    named.add(link.existing());
  }

  void add(Gone gone) {
    removals.add(gone);
    rows++;
    bytes += 4L * gone.path().bytes().length();
  }

  /** Stores the files and then the links, and makes the directories that their paths lack. */
  void store(Importer importer, Report report) {
    if (rows == 0) {
      return;
    }
    List<TreePath> paths =
        Stream.concat(named.stream(), removals.stream().map(Gone::path)).toList();
    // Comparing contents is slow, so it is done before the log is taken.
    List<Whole> wanted = changedFiles(importer, importer.read(paths));
    // Directories come first and from the top down, so that each file inherits the right ACL.
    wanted.sort(
        Comparator.comparingInt(
            file -> file.member.isDirectory() ? file.member.path().depth() : Integer.MAX_VALUE));
    List<Piece> pieces = wanted.stream().flatMap(file -> file.pieces().stream()).toList();
    importer.requireRoom(pieces);

    Map<TreePath, Obstacle> obstacles = new HashMap<>();
    List<Gone> removed = new ArrayList<>();
    List<Link> keptLinks = new ArrayList<>();
    importer.write(
        paths,
        pieces,
        (draft, extents) -> {
          obstacles.clear();
          removed.clear();
          keptLinks.clear();
          for (Gone gone : removals) {
            if (Placement.remove(draft, gone.path, gone.isDirectory)) {
              removed.add(gone);
            }
          }
          int first = 0;
          for (Whole file : wanted) {
            List<Extent> own = extents.subList(first, first + file.pieces().size());
            first += own.size();
            attempt(
                file.member.path(),
                obstacles,
                file.adjusts
                    ? () -> Placement.adjust(draft, file.member)
                    : () -> Placement.put(draft, file.member, own));
          }
          for (Link link : links) {
            if (Placement.areLinked(draft, link.path, link.existing)) {
              keptLinks.add(link);
            }
            attempt(link.path, obstacles, () -> Placement.link(draft, link.path, link.existing));
          }
        });
    Stream.concat(files.stream().map(file -> file.member().path()), links.stream().map(Link::path))
        .forEach(path -> report.count(path, obstacles.get(path)));
    removed.forEach(gone -> report.deletedFile());
    IntStream.range(wanted.size(), files.size() + keptLinks.size())
        .forEach(twin -> report.foundUnchanged());
  }

  private List<Whole> changedFiles(Importer importer, Rows stored) {
    List<Whole> changed = new ArrayList<>();
    Map<Long, Whole> twins = new HashMap<>();
    for (Whole file : files) {
      long twin = file.adjusts ? 0 : Placement.twin(stored, file.member());
      if (twin == 0
          || stored.referenced(twin).attributes().used() != Importer.lengthOf(file.pieces())
          // A rename meanwhile can show one file at two paths.
          || twins.putIfAbsent(twin, file) != null) {
        changed.add(file);
      }
    }
    Set<Long> lacking = importer.lacking(Maps.transformValues(twins, Whole::pieces));
    changed.addAll(Maps.filterKeys(twins, lacking::contains).values());
    return changed;
  }

  private static void attempt(TreePath path, Map<TreePath, Obstacle> obstacles, Runnable step) {
    try {
      step.run();
    } catch (Obstacle e) {
      obstacles.put(path, e);
    }
  }

  private void note(TreePath path, boolean isDirectory) {
    named.add(path);
    (isDirectory ? directories : others).add(path);
    // Each may have to be made.
    rows += 1 + (int) path.ancestors().takeWhile(directories::add).count();
    bytes += 4L * path.bytes().length();
  }
}
