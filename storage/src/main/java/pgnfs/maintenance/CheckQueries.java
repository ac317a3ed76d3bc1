package pgnfs.maintenance;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.store.Pin;

/**
 * The checker's queries on a pinned volume. A range of inode numbers is after the first number and
 * up to the second.
 */
public final class CheckQueries {
  private static final int INODES = 5000;

  private static final int BLOBS = 1000;

  /**
   * A file and what is wrong with it.
   *
   * @param path null if no path leads to it
   */
  public record Problem(long inode, @Nullable String path, String description) {}

  /** What a range of inodes adds to the volume's usage. */
  public record Totals(long bytes, long files) {}

  private final Pin pin;
  private final long volume;
  private final long position;

  public CheckQueries(Pin pin) {
    this.pin = pin;
    volume = pin.volume().value();
    position = pin.point().position();
  }

  /** Returns the end of the range to take next, which for the last is the largest number. */
  public long rangeAfter(long after) {
    return ask(
            """
            SELECT id
              FROM inode_version
             WHERE is_at(?, since, until, is_live) AND volume_id = ? AND id > ?
             ORDER BY id
            OFFSET ? LIMIT 1""",
            row -> row.getLong(1),
            position,
            volume,
            after,
            INODES)
        .stream()
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }

  /** Returns the file of each name in these directories that is not the one its inode records. */
  public List<Long> otherNames(long after, long last) {
    return ask(
        "SELECT inode_id FROM names_in(?, ?, ?, ?) WHERE NOT is_newest",
        row -> row.getLong(1),
        volume,
        position,
        after,
        last);
  }

  /** Checks a range, given its part of all {@link #otherNames}. */
  public List<Problem> problems(long after, long last, long[] otherNames) {
    return ask(
        """
        SELECT inode, path_at(v, p, inode), problem
          FROM (SELECT ?::bigint AS v, ?::bigint AS p, ?::bigint AS after, ?::bigint AS last) given,
               LATERAL (SELECT * FROM check_names(v, p, after, last, ?)
                        UNION ALL SELECT * FROM check_contents(v, p, after, last)
                        UNION ALL SELECT * FROM check_ids(v, after, last)
                        UNION ALL SELECT * FROM check_orphans(v, after, last)) found
         ORDER BY inode, problem""",
        row -> new Problem(row.getLong(1), row.getString(2), row.getString(3)),
        volume,
        position,
        after,
        last,
        otherNames);
  }

  /** Checks the journal's records, which come after the pinned point. */
  public List<Problem> problemsInTail() {
    return ask(
        "SELECT inode, path_at(?, ?, inode), problem FROM check_tail(?) ORDER BY inode, problem",
        row -> new Problem(row.getLong(1), row.getString(2), row.getString(3)),
        volume,
        position,
        volume);
  }

  public Totals totals(long after, long last) {
    return ask(
            """
            SELECT sum(used + xattr_bytes), count(*)
              FROM inode_version
             WHERE is_at(?, since, until, is_live) AND volume_id = ? AND id > ? AND id <= ?""",
            row -> new Totals(row.getLong(1), row.getLong(2)),
            position,
            volume,
            after,
            last)
        .get(0);
  }

  /** A blob's id and its length. */
  public record Sized(long id, int length) {}

  /** Returns the next of the blobs that the volume owns, in order, up to an id. */
  public List<Sized> ownedAfter(long after, long last) {
    return ask(
        "SELECT id, length FROM owned_blobs(?, ?, ?) WHERE id <= ?",
        CheckQueries::sized,
        volume,
        after,
        BLOBS,
        last);
  }

  /** Returns the blobs that a range of files uses, now or in the past, and that others own. */
  public List<Sized> borrowed(long after, long last) {
    return ask(
        """
        SELECT id, length
          FROM (SELECT DISTINCT blob_id FROM extent_version WHERE volume_id = ? AND inode_id > ? AND inode_id <= ?) x,
               LATERAL (SELECT * FROM blob WHERE pool_id = pool_of(?) AND id = blob_id LIMIT 1) b
         WHERE coalesce(owner_id, pool_id) <> ?""",
        CheckQueries::sized,
        volume,
        after,
        last,
        volume,
        volume);
  }

  public long lastBlob() {
    return ask("SELECT last_blob_in_pool(?)", row -> row.getLong(1), volume).get(0);
  }

  private static Sized sized(ResultSet row) throws SQLException {
    return new Sized(row.getLong(1), row.getInt(2));
  }

  /**
   * Returns a problem for each file that has some of a damaged blob's bytes, now or in the past.
   */
  public List<Problem> usersOf(long blob) {
    return ask(
        "SELECT inode, path, is_past, snapshot FROM users_of_blob(?, ?, ?)",
        row -> {
          String snapshot = row.getString(4);
          String when =
              snapshot != null
                  ? " in snapshot " + snapshot
                  : row.getBoolean(3) ? " in history" : "";
          return new Problem(
              row.getLong(1),
              row.getString(2),
              "its contents" + when + " are damaged (blob " + blob + ")");
        },
        volume,
        position,
        blob);
  }

  private <T> List<T> ask(String query, Sql.RowReader<T> reader, Object... values) {
    try {
      return pin.read(sql -> sql.list(query, reader, values));
    } catch (DatabaseException e) {
      throw pin.database.explain(e);
    }
  }
}
