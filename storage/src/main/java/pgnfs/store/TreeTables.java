package pgnfs.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSortedMap;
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
 * Reads a volume's inodes, entries and extents. Each read is one statement, and so one snapshot.
 */
public final class TreeTables {
  /** An entry with its inode, which is missing only in a damaged volume. */
  public record Named(Entry entry, @Nullable Inode inode) {}

  private interface OptionalReader<T> {
    @Nullable T read(ResultSet row) throws SQLException;
  }

  private final Sql.Runner database;
  private final long volume;

  private final String tip;
  private final String inodeQuery;
  private final String entryQuery;
  private final String pageQuery;
  private final String extentsQuery;
  private final String bytesQuery;
  private final String xattrsQuery;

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
    tip =
        position.isEmpty()
            ? "max(position)"
            : "CASE WHEN is_kept(%d, %d) THEN max(position) END"
                .formatted(this.volume, position.getAsLong());
    String inodes = "SELECT " + InodeRow.COLUMNS + " FROM " + table("inode", position);
    // The lateral join's limit keeps it a fetch by key, whatever the planner thinks of the table.
    String entries =
        """
        SELECT i.*, entry.cookie, entry.name, entry.inode_id
          FROM %s
          LEFT JOIN LATERAL (%s WHERE volume_id = ? AND id = entry.inode_id LIMIT 1) i ON true
         WHERE entry.volume_id = ? AND entry.directory_id = ?
        """
            .formatted(table("entry", position), inodes);
    String extents = " FROM " + table("extent", position) + " WHERE volume_id = ? AND inode_id = ?";
    inodeQuery = positioned(inodes + " WHERE volume_id = ? AND id = ? LIMIT 1");
    entryQuery = positioned(entries + "AND entry.name = ? LIMIT 1");
    pageQuery = positioned(entries + "AND entry.cookie > ? ORDER BY entry.cookie LIMIT ?");
    extentsQuery =
        positioned(
            """
            SELECT start, length, blob_id, blob_offset %1$s
               AND start >= coalesce((SELECT start %1$s AND start >= ? AND start < ? ORDER BY start DESC LIMIT 1), ?)
               AND start < ? AND start + length > ?
             ORDER BY start LIMIT ?"""
                .formatted(extents));
    bytesQuery = positioned("SELECT sum(length)" + extents + " AND start >= ? AND start < ?");
    xattrsQuery =
        positioned(
            "SELECT name, value FROM "
                + table("xattr", position)
                + " WHERE volume_id = ? AND inode_id = ?");
  }

  private static String table(String name, OptionalLong position) {
    return position.isEmpty()
        ? name
        : "(SELECT * FROM %1$s_version WHERE is_at(%2$d, since, until, is_live)) %1$s"
            .formatted(name, position.getAsLong());
  }

  public Loaded<List<Inode>> inode(long number) {
    return load(inodeQuery, InodeRow::read, volume, volume, number);
  }

  public Loaded<List<Named>> entry(long directory, Name name) {
    byte[] bytes = name.bytes().toArray();
    return load(entryQuery, row -> named(row, directory), volume, volume, volume, directory, bytes);
  }

  /** Returns those of some entries that exist at present. */
  public List<Named> entries(List<Entry.Key> keys) {
    String query =
        """
        SELECT i.*, e.*
          FROM unnest(?::bigint[], ?::bytea[]) k (directory, key)
          JOIN LATERAL (SELECT directory_id, cookie, name, inode_id FROM entry
                         WHERE volume_id = ? AND directory_id = k.directory AND name = k.key LIMIT 1) e ON true
          LEFT JOIN LATERAL (SELECT %s FROM inode WHERE volume_id = ? AND id = e.inode_id LIMIT 1) i ON true"""
            .formatted(InodeRow.COLUMNS);
    return database.run(
        sql ->
            sql.list(
                query,
                row -> requireNonNull(named(row, row.getLong("directory_id"))),
                keys.stream().mapToLong(Entry.Key::directory).toArray(),
                keys.stream().map(key -> key.name().bytes().toArray()).toArray(byte[][]::new),
                volume,
                volume));
  }

  /** Returns the first entries after a cookie, in cookie order. */
  public Loaded<List<Named>> entries(long directory, long afterCookie, long limit) {
    Loaded<List<Named>> page =
        load(
            pageQuery,
            row -> named(row, directory),
            volume,
            volume,
            volume,
            directory,
            afterCookie,
            limit);
    page.value().sort(Comparator.comparingLong(named -> named.entry().cookie()));
    return page;
  }

  /** Returns the first extents that overlap a range, in order. */
  public Loaded<List<Extent>> extents(long inode, long from, long to, long limit) {
    long border = Chunk.startOf(Chunk.indexOf(from));
    Object[] values = {volume, volume, inode, volume, inode, border, from, from, to, from, limit};
    Loaded<List<Extent>> rows = load(extentsQuery, TreeTables::extent, values);
    rows.value().sort(Comparator.comparingLong(Extent::start));
    return rows;
  }

  public Loaded<Chunk> chunk(long inode, long index) {
    Loaded<List<Extent>> rows =
        extents(inode, Chunk.startOf(index), Chunk.startOf(index + 1), Chunk.MAX_EXTENTS + 1L);
    return new Loaded<>(rows.position(), new Chunk(List.copyOf(rows.value())));
  }

  public Loaded<Xattrs> xattrs(long inode) {
    Loaded<List<Map.Entry<XattrName, Bytes>>> rows =
        load(xattrsQuery, TreeTables::xattr, volume, volume, inode);
    return new Loaded<>(rows.position(), new Xattrs(ImmutableSortedMap.copyOf(rows.value())));
  }

  /** Returns the first files after an inode number that have no name, in order. */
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
    Loaded<List<Long>> sum =
        load(bytesQuery, row -> row.getLong(1), volume, volume, inode, from, to);
    return new Loaded<>(sum.position(), sum.value().get(0));
  }

  /**
   * Adds the end of the log to a query, as a last column that is there even if no row is. It is
   * null for a point in history that is no longer kept, of which any rows may have gone.
   */
  private String positioned(String query) {
    return """
        SELECT found.*, tip.position
          FROM (SELECT %s AS position FROM log WHERE volume_id = ?) tip
          LEFT JOIN (%s OFFSET 0) found ON true"""
        .formatted(tip, query);
  }

  private <T> Loaded<List<T>> load(String query, OptionalReader<T> reader, Object... values) {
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
