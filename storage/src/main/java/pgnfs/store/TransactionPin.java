package pgnfs.store;

import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.db.SqlState;
import pgnfs.fs.VolumeName;

/**
 * A pin that writes nothing. All reads run in one transaction, whose view of the database does not
 * change, whatever the primary goes on to reclaim. For one thread at a time.
 *
 * <p>A replica ends such a transaction once it has held up replay for too long. The reads then go
 * on in another, but only if that can still see the point: because a snapshot or the window of
 * history keeps it, or because the volume's tables have not changed.
 */
final class TransactionPin extends Pin {
  /** The savepoint lets the transaction outlive a query that meets a damaged blob. */
  private static final String BEGIN =
      """
      SET idle_in_transaction_session_timeout = 0;
      BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
      SAVEPOINT sound""";

  /** How a replica reports a conflict with replay. It may also just close the connection. */
  private static final Set<SqlState> CONFLICTS =
      Set.of(SqlState.SERIALIZATION_FAILURE, SqlState.DEADLOCK);

  /** A replica that is far behind grants no delay, so a new transaction may meet the same fate. */
  private static final int ATTEMPTS = 20;

  private Sql sql;

  private TransactionPin(Database database, Row row, Sql sql) {
    super(database, row);
    this.sql = sql;
  }

  static Pin begin(Database database, VolumeName volume, @Nullable String point, boolean isApplied)
      throws SQLException {
    Sql sql = connect(database);
    try {
      long id = sql.one("SELECT volume_for(?, false)", found -> found.getLong(1), volume.value());
      String select = "SELECT " + COLUMNS + " FROM ";
      Row row =
          point == null
              ? sql.one(select + "log_end(?)", Row::read, id)
              : sql.one(select + "find_point(?, ?, now_nanos())", Row::read, id, point);
      if (isApplied) {
        String beforeTail = "log WHERE volume_id = ? AND position = before_tail(?)";
        row = sql.first(select + beforeTail, Row::read, id, id).orElse(row);
      }
      return new TransactionPin(database, row, sql);
    } catch (SQLException e) {
      sql.connection().close();
      throw e;
    }
  }

  private static Sql connect(Database database) throws SQLException {
    var sql = new Sql(database.connect());
    try {
      sql.script(BEGIN);
      return sql;
    } catch (SQLException e) {
      sql.connection().close();
      throw e;
    }
  }

  @Override
  public void requireHeld() {
    read(this::requireVisible);
  }

  @Override
  public void close() {
    Database.breakOff(sql.connection());
  }

  @Override
  public <T> T read(Sql.Work<T> query) {
    for (int attempt = 1; ; attempt++) {
      try {
        if (attempt > 1) {
          close();
          sql = connect(database);
          requireVisible(sql);
        }
        return query.run(sql);
      } catch (SQLException e) {
        var failure = new DatabaseException(e);
        boolean hasEnded =
            failure.kind() == DatabaseException.Kind.DISCONNECTED
                || CONFLICTS.contains(SqlState.of(e))
                || !recover();
        if (!hasEnded || attempt == ATTEMPTS) {
          throw failure;
        }
      }
    }
  }

  private boolean recover() {
    try {
      sql.script("ROLLBACK TO sound");
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  /** The change set tells the point from another at its position, as after a failover. */
  private boolean requireVisible(Sql within) throws SQLException {
    long volume = volume().value();
    long position = point().position();
    String point =
        "volume_id = %d AND position = %d AND change_set = %d"
            .formatted(volume, position, point().changeSet());
    boolean isVisible =
        within.one(
            """
            SELECT EXISTS (SELECT FROM volume WHERE id = %1$d AND name IS NOT NULL)
               AND (EXISTS (SELECT FROM snapshot WHERE %3$s)
                    OR EXISTS (SELECT FROM log WHERE %3$s)
                       AND (is_kept(%1$d, %2$d) OR (SELECT max(position) FROM log WHERE volume_id = %1$d) = %2$d
                            OR coalesce(before_tail(%1$d) = %2$d, false)))"""
                .formatted(volume, position, point),
            found -> found.getBoolean(1));
    if (!isVisible) {
      throw new UserError(
          "The database ended the transaction that was reading, and the volume has changed since: on a replica, switch hot_standby_feedback on or export a snapshot.");
    }
    return true;
  }
}
