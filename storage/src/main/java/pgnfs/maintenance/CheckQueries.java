package pgnfs.maintenance;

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

  /** The most blobs in a batch, and the bytes after which it takes no more. */
  private static final int BLOBS = 1000;

  private static final long BLOB_BYTES = 8 << 20;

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
            SELECT sum(used), count(*)
              FROM inode_version
             WHERE is_at(?, since, until, is_live) AND volume_id = ? AND id > ? AND id <= ?""",
            row -> new Totals(row.getLong(1), row.getLong(2)),
            position,
            volume,
            after,
            last)
        .get(0);
  }

  /** Returns the next batch of blobs, in order, up to an id. */
  public List<Long> blobsAfter(long after, long last) {
    return ask(
        """
        SELECT id
          FROM (SELECT id, sum(length) OVER (ORDER BY id) - length AS before
                  FROM blob WHERE volume_id = ? AND id > ? AND id <= ? ORDER BY id LIMIT ?) few
         WHERE before < ?""",
        row -> row.getLong(1),
        volume,
        after,
        last,
        BLOBS,
        BLOB_BYTES);
  }

  public long lastBlob() {
    return ask("SELECT max(id) FROM blob WHERE volume_id = ?", row -> row.getLong(1), volume)
        .get(0);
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
