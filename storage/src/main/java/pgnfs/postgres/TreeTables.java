package pgnfs.postgres;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Bytes;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.tree.Entry;
import pgnfs.tree.Extent;
import pgnfs.tree.Inode;
import pgnfs.tree.Stripe;

/**
 * Reads a volume's inodes, entries and extents. Each read is one statement, and so one snapshot.
 */
public final class TreeTables {
  private static final String INODE =
      positioned("SELECT %s FROM inode WHERE volume_id = ? AND id = ?".formatted(InodeRow.COLUMNS));

  // The lateral join's limit keeps it a fetch by key, whatever the planner thinks of the table.
  private static final String ENTRIES_WITH_INODES =
      """
      SELECT i.*, e.cookie, e.name, e.inode_id
        FROM entry e
        LEFT JOIN LATERAL (
             SELECT %s FROM inode WHERE volume_id = e.volume_id AND id = e.inode_id LIMIT 1) i
          ON true
       WHERE e.volume_id = ? AND e.directory_id = ?
      """
          .formatted(InodeRow.COLUMNS);
  private static final String ENTRY = positioned(ENTRIES_WITH_INODES + "AND e.name = ?");
  private static final String PAGE =
      positioned(ENTRIES_WITH_INODES + "AND e.cookie > ? ORDER BY e.cookie LIMIT ?");
  private static final String EXTENTS_IN_RANGE =
      "FROM extent WHERE volume_id = ? AND inode_id = ? AND start >= ? AND start < ?";
  private static final String STRIPE =
      positioned("SELECT start, length, blob_id, blob_offset " + EXTENTS_IN_RANGE);
  private static final String BYTES = positioned("SELECT sum(length) " + EXTENTS_IN_RANGE);

  /** An entry with its inode, which is missing only in a damaged volume. */
  public record Named(Entry entry, @Nullable Inode inode) {}

  private interface OptionalReader<T> {
    @Nullable T read(ResultSet row) throws SQLException;
  }

  private final Database database;
  private final long volume;

  public TreeTables(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume.value();
  }

  public Loaded<List<Inode>> inode(long number) {
    return load(INODE, InodeRow::read, volume, volume, number);
  }

  public Loaded<List<Named>> entry(long directory, Name name) {
    byte[] bytes = name.bytes().toArray();
    return load(ENTRY, row -> named(row, directory), volume, volume, directory, bytes);
  }

  /** Returns the first entries after a cookie, in cookie order. */
  public Loaded<List<Named>> entries(long directory, long afterCookie, long limit) {
    Loaded<List<Named>> page =
        load(PAGE, row -> named(row, directory), volume, volume, directory, afterCookie, limit);
    page.value().sort(Comparator.comparingLong(named -> named.entry().cookie()));
    return page;
  }

  public Loaded<Stripe> stripe(long inode, long index) {
    long start = Stripe.startOf(index);
    Loaded<List<Extent>> rows =
        load(STRIPE, TreeTables::extent, volume, volume, inode, start, Stripe.startOf(index + 1));
    rows.value().sort(Comparator.comparingLong(Extent::start));
    return new Loaded<>(rows.position(), new Stripe(List.copyOf(rows.value())));
  }

  /** Returns the total length of the extents in a range of stripes, its end excluded. */
  public Loaded<Long> bytesIn(long inode, long firstStripe, long endStripe) {
    long start = Stripe.startOf(firstStripe);
    Loaded<List<Long>> sum =
        load(BYTES, row -> row.getLong(1), volume, volume, inode, start, Stripe.startOf(endStripe));
    return new Loaded<>(sum.position(), sum.value().get(0));
  }

  /** Adds the end of the log to a query, as a last column that is there even if no row is. */
  private static String positioned(String query) {
    return """
        SELECT found.*, tip.position
          FROM (SELECT max(position) AS position FROM log WHERE volume_id = ?) tip
          LEFT JOIN (%s OFFSET 0) found ON true"""
        .formatted(query);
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
}
