package pgnfs.transfer;

import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.FileSystem;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.model.Extent;
import pgnfs.store.RowList;
import pgnfs.store.StoredBlob;

/**
 * Adds files to a volume from outside its server. Each call is one short transaction, and fails
 * with a {@link UserError}.
 */
public final class ImportTables {
  /** A client took a name first, a directory went, or PostgreSQL broke a deadlock. */
  private static final Set<String> WORTH_RETRYING = Set.of("23505", "40001", "40P01");

  private static final int ATTEMPTS = 100;

  private static final String PARTIAL = "import_lock_partial(?, (?::import_file[])[1], ?) i";

  /** Data for a file, which crosses no multiple of a chunk's size. */
  public record Piece(long start, StoredBlob blob) {}

  /** A file with all its data. */
  public record Whole(Member member, List<Piece> pieces) {}

  /** A further name for a file. */
  public record Link(TreePath path, TreePath existing) {}

  /** The times that a directory is to end up with, in nanoseconds. */
  public record Times(long inode, long atime, long mtime) {}

  /** Why a file was not stored. */
  public enum Obstacle {
    /** One has its name. */
    DIRECTORY,
    /** One is where a directory should be. */
    SYMLINK,
    OTHER_FILE,
    /** The file that was to get another name is missing, a directory, or has too many. */
    NOTHING_TO_LINK,
    /** Somebody changed the partial file. */
    DISTURBED
  }

  /**
   * What became of a file.
   *
   * @param inode zero if it was not stored, because of the obstacle or since it was there already
   */
  public record Outcome(long inode, @Nullable Obstacle obstacle) {}

  private final Database database;
  private final VolumeName name;
  private final long volume;
  private final Compression compression;

  public ImportTables(Database database, VolumeName name) {
    this.database = database;
    this.name = name;
    this.volume =
        database.administer(
            sql -> sql.one("SELECT volume_for(?, true)", row -> row.getLong(1), name.value()));
    this.compression =
        database.administer(
            sql ->
                sql.one(
                    "SELECT compression FROM volume WHERE id = ?",
                    row -> Compression.named(row.getString(1)),
                    volume));
  }

  public VolumeId volume() {
    return new VolumeId(volume);
  }

  /** Compresses data as the volume asks. It uses no connection. */
  public Piece encode(long start, Bytes data) {
    return new Piece(start, StoredBlob.encode(data, compression));
  }

  /**
   * Stores files and directories, and makes those that their paths lack. No path may be given
   * twice, and only a directory's may be the start of another.
   */
  public List<Outcome> store(List<Whole> files) {
    var all = new RowList();
    files.forEach(file -> ImportRows.file(all, 0, file.member(), file.pieces(), null));
    return write(
        sql -> {
          List<Outcome> places =
              sql.list(
                  "SELECT directory, obstacle FROM import_prepare(?, ?)",
                  row -> new Outcome(row.getLong(1), obstacle(row.getString(2))),
                  volume,
                  all.toText());
          Iterator<Long> inodes = storePrepared(sql, files, places).iterator();
          return places.stream()
              .map(place -> place.inode() == 0 ? place : new Outcome(inodes.next(), null))
              .toList();
        });
  }

  private List<Long> storePrepared(Sql sql, List<Whole> files, List<Outcome> places)
      throws SQLException {
    int[] wanted =
        IntStream.range(0, files.size()).filter(i -> places.get(i).inode() != 0).toArray();
    Iterator<Extent> uploaded =
        upload(
                sql,
                IntStream.of(wanted).boxed().flatMap(i -> files.get(i).pieces().stream()).toList())
            .iterator();
    var rows = new RowList();
    var extents = new RowList();
    var xattrs = new RowList();
    int number = 0;
    for (int i : wanted) {
      Whole file = files.get(i);
      ImportRows.file(rows, ++number, file.member(), file.pieces(), places.get(i).inode());
      ImportRows.xattrs(xattrs, number, file.member());
      for (int piece = 0; piece < file.pieces().size(); piece++) {
        extents.addExtent(volume, number, uploaded.next(), 0);
      }
    }
    return sql.list(
        "SELECT unnest(import_store(?, ?, ?, ?, ?, ?))",
        row -> row.getLong(1),
        volume,
        rows.toText(),
        extents.toText(),
        xattrs.toText(),
        FileSystem.MAX_XATTRS,
        FileSystem.MAX_XATTR_TOTAL);
  }

  public List<Optional<Obstacle>> link(List<Link> links) {
    return write(
        sql ->
            sql.list(
                "SELECT import_link(?, path, existing, ?) FROM unnest(?::bytea[], ?::bytea[]) AS l (path, existing)",
                row -> Optional.ofNullable(obstacle(row.getString(1))),
                volume,
                FileSystem.MAX_LINKS,
                arrays(links, link -> link.path().bytes()),
                arrays(links, link -> link.existing().bytes())));
  }

  public void setTimes(List<Times> directories) {
    write(
        sql ->
            sql.execute(
                "SELECT import_times(?, ?, ?, ?)",
                volume,
                longs(directories, Times::inode),
                longs(directories, Times::atime),
                longs(directories, Times::mtime)));
  }

  /** Returns the file at a member's path if only its contents may differ, and otherwise zero. */
  public long twin(Member member) {
    return database.administer(
        sql ->
            sql.one(
                "SELECT import_twin(?, (?::import_file[])[1])",
                row -> row.getLong(1),
                volume,
                ImportRows.file(member)));
  }

  /** Tells whether these pieces are all that starts within a range of a file. */
  public boolean holds(long inode, long from, long to, List<Piece> pieces) {
    return database.administer(
        sql ->
            sql.one(
                "SELECT import_digest(?, ?, ?, ?) = ?",
                row -> row.getBoolean(1),
                volume,
                inode,
                from,
                to,
                ImportRows.digest(pieces)));
  }

  /** Replaces a partial file's contents from an offset on. Returns false if it was disturbed. */
  public boolean append(Member partial, long inode, long from, List<Piece> pieces) {
    return write(sql -> replace(sql, partial, inode, from, upload(sql, pieces)));
  }

  /** Like {@link #append}, with extents of another file. */
  public boolean share(Member partial, long inode, List<Extent> extents) {
    return write(sql -> replace(sql, partial, inode, extents.get(0).start(), extents));
  }

  private boolean replace(Sql sql, Member partial, long inode, long from, List<Extent> extents)
      throws SQLException {
    var rows = new RowList();
    extents.forEach(extent -> rows.addExtent(volume, inode, extent, 0));
    return sql.first(
            "SELECT import_replace_extents(i, ?, ?) FROM " + PARTIAL + " WHERE i.id IS NOT NULL",
            row -> true,
            from,
            rows.toText(),
            volume,
            ImportRows.file(partial),
            inode)
        .isPresent();
  }

  /** Turns a partial file into the member, unless it lacks some of that many bytes of data. */
  public Optional<Obstacle> publish(Member partial, long inode, Member member, long bytes) {
    return write(
        sql ->
            sql.first(
                    "SELECT import_publish(?, i, ?, (?::import_file[])[1]) FROM "
                        + PARTIAL
                        + " WHERE i.used = ?",
                    row -> Optional.ofNullable(obstacle(row.getString(1))),
                    name.value(),
                    partial.path().bytes(),
                    ImportRows.file(member),
                    volume,
                    ImportRows.file(partial),
                    inode,
                    bytes)
                .orElse(Optional.of(Obstacle.DISTURBED)));
  }

  public void discard(TreePath partial) {
    write(sql -> sql.execute("SELECT import_discard(?, ?)", volume, partial.bytes()));
  }

  /** Frees the quota of files that were replaced, if there is no server to do that. */
  public void deleteOrphans() {
    database.administer(sql -> sql.execute("SELECT delete_orphans(?, now_nanos())", volume));
  }

  /** Returns once NFS shows all that was stored. */
  public void sync() {
    database.administer(sql -> sql.execute("SELECT pgnfs.sync(?)", name.value()));
  }

  private List<Extent> upload(Sql sql, List<Piece> pieces) throws SQLException {
    Iterator<Piece> each = pieces.iterator();
    return sql.list(
        """
        SELECT store_blob(?, codec::integer, length::integer, checksum, stored, sums)
          FROM unnest(?::bigint[], ?::bigint[], ?::bytea[], ?::bytea[], ?::bytea[])
               AS b (codec, length, checksum, stored, sums)""",
        row -> {
          Piece piece = each.next();
          return new Extent(piece.start(), piece.blob().length(), row.getLong(1), 0);
        },
        volume,
        longs(pieces, piece -> piece.blob().codec()),
        longs(pieces, piece -> piece.blob().length()),
        arrays(pieces, piece -> piece.blob().checksum()),
        arrays(pieces, piece -> piece.blob().stored()),
        arrays(pieces, piece -> piece.blob().sums()));
  }

  private <T> T write(Sql.Work<T> work) {
    return database.administer(
        sql -> {
          sql.connection().setAutoCommit(false); // The pool rolls back, and resets this.
          for (int attempt = 1; ; attempt++) {
            try {
              if (sql.one("SELECT begin_writing(?)", row -> row.getLong(1), name.value())
                  != volume) {
                throw new UserError(
                    "The volume " + name.value() + " was deleted during the import.");
              }
              T result = work.run(sql);
              sql.connection().commit();
              return result;
            } catch (SQLException e) {
              if (attempt == ATTEMPTS
                  || !WORTH_RETRYING.contains(String.valueOf(e.getSQLState()))) {
                throw e;
              }
              sql.connection().rollback();
            }
          }
        });
  }

  private static @Nullable Obstacle obstacle(@Nullable String type) {
    if (type == null) {
      return null;
    }
    return switch (type) {
      case "d" -> Obstacle.DIRECTORY;
      case "l" -> Obstacle.SYMLINK;
      case "?" -> Obstacle.NOTHING_TO_LINK;
      default -> Obstacle.OTHER_FILE;
    };
  }

  private static <T> long[] longs(List<T> items, ToLongFunction<T> field) {
    return items.stream().mapToLong(field).toArray();
  }

  private static <T> byte[][] arrays(List<T> items, Function<T, Bytes> field) {
    return items.stream().map(field).map(Bytes::toArray).toArray(byte[][]::new);
  }
}
