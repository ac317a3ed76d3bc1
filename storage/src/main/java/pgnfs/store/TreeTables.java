package pgnfs.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ObjectArrays;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.fs.XattrName;
import pgnfs.model.Chunk;
import pgnfs.model.Entry;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;

/**
 * Reads a volume's inodes, entries and extents, with the journal's tail laid over them. Each read
 * is one statement, and so one snapshot.
 */
public final class TreeTables {
  /** An entry with its inode, which is missing only in a damaged volume. */
  public record Named(Entry entry, @Nullable Inode inode) {}

  private interface OptionalReader<T> {
    @Nullable T read(ResultSet row) throws SQLException;
  }

  /** The value of {@code latest()}, which stands for the present. */
  private static final long PRESENT = Long.MAX_VALUE;

  private static final String INODE =
      withEndOfLog("SELECT " + InodeRow.COLUMNS + " FROM inode_at(?, ?, ?)");

  private static final String ENTRY =
      withEndOfLog(
          "SELECT i.*, e.cookie, e.name, e.inode_id FROM entry_at(?, ?, ?, ?) e, LATERAL (SELECT %s FROM inode_at(e.volume_id, ?, e.inode_id)) i WHERE e.cookie IS NOT NULL"
              .formatted(InodeRow.COLUMNS));

  private static final String ENTRIES =
      """
      SELECT i.*, e.directory_id, e.cookie, e.name, e.inode_id
        FROM has_tail(?) with_tail, unnest(?::bigint[], ?::bytea[]) k (directory, key),
             entry_at(?, ?, k.directory, k.key, with_tail) e,
             LATERAL (SELECT %s FROM inode_at(e.volume_id, ?, e.inode_id, with_tail)) i
       WHERE e.cookie IS NOT NULL"""
          .formatted(InodeRow.COLUMNS);

  private static final String PAGE =
      withEndOfLog(
          """
      SELECT i.*, e.cookie, e.name, e.inode_id
        FROM journaled_inodes(?, ?) journaled, entries_at(?, ?, ?, ?, ?, journaled) e,
             LATERAL (SELECT %s FROM (SELECT (e.file).*) file) i"""
              .formatted(InodeRow.COLUMNS));

  private static final String EXTENTS = withEndOfLog("SELECT * FROM extents_at(?, ?, ?, ?, ?, ?)");
  private static final String BYTES =
      withEndOfLog("SELECT sum(length) FROM extents_at(?, ?, ?, ?, ?, NULL) WHERE start >= ?");
  private static final String XATTRS = withEndOfLog("SELECT * FROM xattrs_at(?, ?, ?)");

  private final Sql.Runner database;
  private final long volume;
  private final long position;

  /**
   * Prepares to read a volume.
   *
   * @param position the point in its history to read, or empty for the present
   */
  public TreeTables(Database database, VolumeId volume, OptionalLong position) {
    this(database::run, volume, position);
  }

  TreeTables(Sql.Runner database, VolumeId volume, OptionalLong position) {
    this.database = database;
    this.volume = volume.value();
    this.position = position.orElse(PRESENT);
  }

  public Loaded<List<Inode>> inode(long number) {
    return load(INODE, InodeRow::read, number);
  }

  public Loaded<List<Named>> entry(long directory, Name name) {
    return load(ENTRY, row -> named(row, directory), directory, name.bytes().toArray(), position);
  }

  /** Returns those of some entries that exist. */
  public List<Named> entries(List<Entry.Key> keys) {
    return database.run(
        sql ->
            sql.list(
                ENTRIES,
                row -> requireNonNull(named(row, row.getLong("directory_id"))),
                volume,
                keys.stream().mapToLong(Entry.Key::directory).toArray(),
                keys.stream().map(key -> key.name().bytes().toArray()).toArray(byte[][]::new),
                volume,
                position,
                position));
  }

  /** Returns the first entries after a cookie, in cookie order. */
  public Loaded<List<Named>> entries(long directory, long afterCookie, long limit) {
    Loaded<List<Named>> page =
        load(PAGE, row -> named(row, directory), volume, position, directory, afterCookie, limit);
    page.value().sort(Comparator.comparingLong(named -> named.entry().cookie()));
    return page;
  }

  /** Returns the first extents that overlap a range, in order. */
  public Loaded<List<Extent>> extents(long inode, long from, long to, long limit) {
    Loaded<List<Extent>> rows = load(EXTENTS, TreeTables::extent, inode, from, to, limit);
    rows.value().sort(Comparator.comparingLong(Extent::start));
    return rows;
  }

  public Loaded<Chunk> chunk(long inode, long index) {
    Loaded<List<Extent>> rows =
        extents(inode, Chunk.startOf(index), Chunk.startOf(index + 1), Chunk.MAX_EXTENTS + 1L);
    return new Loaded<>(rows.position(), new Chunk(List.copyOf(rows.value())));
  }

  public Loaded<Xattrs> xattrs(long inode) {
    Loaded<List<Map.Entry<XattrName, Bytes>>> rows = load(XATTRS, TreeTables::xattr, inode);
    return new Loaded<>(rows.position(), new Xattrs(ImmutableSortedMap.copyOf(rows.value())));
  }

  /** Returns the directories that have a name for a file. */
  public List<Long> holders(long inode) {
    String query = "SELECT DISTINCT directory_id FROM names_of(?, ?, ARRAY[?::bigint]) ORDER BY 1";
    return database.run(sql -> sql.list(query, row -> row.getLong(1), volume, position, inode));
  }

  /**
   * Returns the first files after an inode number that have no name, in order, leaving out the
   * tail's.
   */
  public List<Long> orphans(long after, long limit) {
    return database.run(
        sql ->
            sql.list(
                """
                SELECT inode_id
                  FROM orphan
                 WHERE volume_id = ? AND inode_id > ?
                 ORDER BY inode_id
                 LIMIT ?""",
                row -> row.getLong(1),
                volume,
                after,
                limit));
  }

  /** Returns the total length of the extents that start within a range. */
  public Loaded<Long> bytesIn(long inode, long from, long to) {
    Loaded<List<Long>> sum = load(BYTES, row -> row.getLong(1), inode, from, to, from);
    return new Loaded<>(sum.position(), sum.value().get(0));
  }

  /**
   * Adds the end of the log to a query, as a last column that is there even if no row is. That is
   * null for a point in history that is no longer kept, of which any rows may have gone.
   */
  private static String withEndOfLog(String rows) {
    return """
        SELECT found.*, tip.position
          FROM (SELECT CASE WHEN ? OR is_kept(?, ?) THEN max(position) END AS position FROM log WHERE volume_id = ?) tip
          LEFT JOIN (%s OFFSET 0) found ON true"""
        .formatted(rows);
  }

  /** Runs a query by {@link #withEndOfLog} whose first values are the volume and the position. */
  private <T> Loaded<List<T>> load(String query, OptionalReader<T> reader, Object... others) {
    Object[] first = {position == PRESENT, volume, position, volume, volume, position};
    Object[] values = ObjectArrays.concat(first, others, Object.class);
    List<T> found = new ArrayList<>();
    Sql.RowReader<Long> collect =
        row -> {
          T value = reader.read(row);
          if (value != null) {
            found.add(value);
          }
          return row.getLong("position");
        };
    return new Loaded<>(database.run(sql -> sql.one(query, collect, values)), found);
  }

  private static @Nullable Named named(ResultSet row, long directory) throws SQLException {
    byte[] name = row.getBytes("name");
    if (name == null) {
      return null;
    }
    var entry =
        new Entry(
            directory, new Name(Bytes.wrap(name)), row.getLong("cookie"), row.getLong("inode_id"));
    return new Named(entry, InodeRow.read(row));
  }

  private static @Nullable Extent extent(ResultSet row) throws SQLException {
    long start = row.getLong(1);
    return row.wasNull() ? null : new Extent(start, row.getInt(2), row.getLong(3), row.getInt(4));
  }

  private static Map.@Nullable Entry<XattrName, Bytes> xattr(ResultSet row) throws SQLException {
    byte[] name = row.getBytes(1);
    return name == null
        ? null
        : Map.entry(new XattrName(Bytes.wrap(name)), Bytes.wrap(row.getBytes(2)));
  }
}
