package pgnfs.postgres;

import com.google.common.base.Stopwatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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

  private static final long NEWEST = Long.MAX_VALUE;

  private final Database database;
  private final List<Relation> relations =
      List.of(new Relation("reltoastrelid"), new Relation("oid"));

  public BlobMover(Database database) {
    this.database = database;
  }

  /** Moves some blobs into free pages, and then has the table shortened by the given VACUUM. */
  public void shrink(Runnable vacuum) {
    if (database.isDistributed()) {
      return; // The rows are on the workers.
    }
    // A session that has inserted before would go on in the page that it used last.
    try (Connection connection = database.connect()) {
      var sql = new Sql(connection);
      for (Relation relation : relations) {
        relation.move(sql);
      }
      vacuum.run();
      for (Relation relation : relations) {
        relation.lastSize = relation.size(sql);
      }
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

    long size(Sql sql) throws SQLException {
      return sql.one("SELECT pg_relation_size(" + oid + ")", row -> row.getLong(1));
    }

    void move(Sql sql) throws SQLException {
      if (before == 0 || size(sql) > lastSize) {
        before = NEWEST;
      }
      Stopwatch spent = Stopwatch.createStarted();
      try {
        for (int i = 0; i < STEPS && before != 0 && spent.elapsed().compareTo(PATIENCE) < 0; i++) {
          before = sql.one("SELECT move_blobs(" + oid + ", ?)", row -> row.getLong(1), before);
        }
      } catch (SQLException e) {
        var kind = new DatabaseException(e).kind();
        if (kind != DatabaseException.Kind.DISK_FULL && kind != DatabaseException.Kind.LOCKED) {
          throw e;
        }
        LOG.debug("No more blobs can be moved now.", e);
      }
    }
  }
}
