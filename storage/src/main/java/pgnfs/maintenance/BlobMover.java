package pgnfs.maintenance;

import com.google.common.base.Stopwatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;

/**
 * Empties the end of the table of blobs, and of its TOAST table, since VACUUM can give only the end
 * back to the disk. An ordinary role cannot see which contents lie there. But a table grows only
 * when it has no free pages, so after it has grown they are the newest. For one thread at a time.
 */
public final class BlobMover {
  private static final Logger LOG = LoggerFactory.getLogger(BlobMover.class);

  /** Each moves about a mebibyte. VACUUM may leave an empty end of less than 8 MiB. */
  private static final int STEPS = 32;

  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private static final long ENOUGH_BYTES = 16 << 20;

  private static final long NEWEST = Long.MAX_VALUE;
  private static final long END = 0;

  private final Database database;
  private final List<Relation> relations =
      List.of(new Relation("reltoastrelid"), new Relation("oid"));

  public BlobMover(Database database) {
    this.database = database;
  }

  /** Starts from the newest again, as blobs that were moved may now find earlier pages. */
  public void restart() {
    relations.forEach(relation -> relation.before = NEWEST);
  }

  /**
   * Moves blobs into free pages and runs the given VACUUM, in turns, until the table is shorter,
   * nothing more can move or some seconds have passed.
   */
  public void shrink(Runnable vacuum) {
    if (database.isDistributed()) {
      return; // The rows are on the workers.
    }
    // A session that has inserted before would go on in the page that it used last.
    try (Connection connection = database.connect()) {
      var sql = new Sql(connection);
      for (Relation relation : relations) {
        relation.begin(sql);
      }
      Stopwatch spent = Stopwatch.createStarted();
      long freed = 0;
      do {
        for (Relation relation : relations) {
          relation.move(sql, spent);
        }
        vacuum.run();
        for (Relation relation : relations) {
          freed += relation.measure(sql);
        }
      } while (freed < ENOUGH_BYTES
          && relations.stream().anyMatch(relation -> relation.before != END)
          && spent.elapsed().compareTo(PATIENCE) < 0);
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }

  private static final class Relation {
    private final String oid;
    private long before = NEWEST;
    private long lastSize;

    Relation(String column) {
      oid = "(SELECT " + column + " FROM pg_class WHERE oid = 'blob'::regclass)";
    }

    void begin(Sql sql) throws SQLException {
      if (measure(sql) < 0 || before == END) {
        before = NEWEST;
      }
    }

    /** Returns by how much it has shrunk since the last time. */
    long measure(Sql sql) throws SQLException {
      long was = lastSize;
      lastSize = sql.one("SELECT pg_relation_size(" + oid + ")", row -> row.getLong(1));
      return was - lastSize;
    }

    void move(Sql sql, Stopwatch spent) throws SQLException {
      try {
        for (int i = 0;
            i < STEPS && before != END && spent.elapsed().compareTo(PATIENCE) < 0;
            i++) {
          before = sql.one("SELECT move_blobs(" + oid + ", ?)", row -> row.getLong(1), before);
        }
      } catch (SQLException e) {
        var kind = new DatabaseException(e).kind();
        if (kind != DatabaseException.Kind.DISK_FULL && kind != DatabaseException.Kind.LOCKED) {
          throw e;
        }
        before = END;
        LOG.debug("No more blobs can be moved now.", e);
      }
    }
  }
}
