package pgnfs.transfer;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import pgnfs.fs.AclXdr;
import pgnfs.transfer.ImportTables.Link;
import pgnfs.transfer.ImportTables.Piece;
import pgnfs.transfer.ImportTables.Whole;

/**
 * Files that are stored together. The order within a batch is lost, so it takes no file whose fate
 * could depend on that, as that of a second member with the same name does.
 */
final class Batch {
  /** Bounds memory, and the time for which names stay locked. */
  static final int MAX_BYTES = 8 << 20;

  /** Bounds the time for which NFS clients' commits wait for that of a batch. */
  private static final int MAX_ROWS = 500;

  private final List<Whole> files = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();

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

  List<Whole> files() {
    return files;
  }

  List<Link> links() {
    return links;
  }

  boolean isFull() {
    return bytes >= MAX_BYTES || rows >= MAX_ROWS;
  }

  boolean conflictsWith(TreePath path, boolean isDirectory) {
    return named.contains(path)
        || (!isDirectory && directories.contains(path))
        || ancestors(path).anyMatch(others::contains);
  }

  void add(Whole file) {
    Member member = file.member();
    files.add(file);
    note(member.path(), member.isDirectory());
    // These travel as hexadecimal text.
    bytes += 4L * (member.target().length() + member.xattrs().bytes());
    bytes += member.acl() == null ? 0 : 4L * AclXdr.encode(member.acl()).length();
    bytes += file.pieces().stream().mapToLong(Batch::weight).sum();
    // A directory is made row by row, and takes about as long as four files.
    rows += member.xattrs().values().size() + (member.isDirectory() ? 3 : 0);
  }

  void add(Link link) {
    links.add(link);
    note(link.path(), false);
    named.add(link.existing());
  }

  private void note(TreePath path, boolean isDirectory) {
    named.add(path);
    (isDirectory ? directories : others).add(path);
    // Each may have to be made.
    rows += 1 + (int) ancestors(path).takeWhile(directories::add).count();
    bytes += 4L * path.bytes().length();
  }

  /** The nearest comes first. */
  private static Stream<TreePath> ancestors(TreePath path) {
    return Stream.iterate(path, TreePath::parent).skip(1).limit(path.depth());
  }
}
