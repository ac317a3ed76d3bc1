package pgnfs.leader;

import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Schema;
import pgnfs.db.Sql;
import pgnfs.db.Watchdog;
import pgnfs.fs.VolumeId;

/**
 * This process's view of the row that says who is active for a server name. It has a connection of
 * its own, so that a busy pool cannot delay a beat. That connection holds an advisory lock on the
 * process's token, by which others see at once that it has died. For one thread at a time.
 */
public final class ServerRow implements AutoCloseable {
  /** A connection that stays silent for this long is replaced. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /**
   * How often a standby checks that no newer pgnfs has upgraded the schema. That only lets it give
   * up early, since taking the name checks too.
   */
  private static final int LOOKS_PER_CHECK = 30;

  /**
   * Ends the statements that have locked a server's row, and whose last message never came. Their
   * sender was paused or cut off, and no timeout of PostgreSQL's would free the row.
   */
  private static final String END_HALF_SENT =
      """
      SELECT pg_terminate_backend(pid)
        FROM pg_stat_activity
       WHERE datname = current_database() AND usename = current_user
         AND state = 'active' AND wait_event = 'ClientRead' AND query_start < now() - interval '2 seconds'
         AND pid IN (SELECT pid FROM pg_locks
                      WHERE relation = 'server'::regclass AND mode IN ('RowShareLock', 'RowExclusiveLock'))""";

  /**
   * The row as it was seen.
   *
   * @param token null if no process holds the name
   * @param connected whether the holder still has its connection
   */
  public record Seen(@Nullable Long token, long beat, String holder, boolean connected) {}

  private final Database database;
  private final String name;
  private final Watchdog watchdog;
  private final long token = new SecureRandom().nextLong();
  private @Nullable Connection connection;
  private boolean hasLock;
  private long looks;

  public ServerRow(Database database, String name) {
    this.database = database;
    this.name = name;
    watchdog = new Watchdog(database);
  }

  public String name() {
    return name;
  }

  public long token() {
    return token;
  }

  public Seen look() {
    return run(
        sql -> {
          if (looks++ % LOOKS_PER_CHECK == 0) {
            Schema.requireKnown(database.address(), sql);
            // A conflict would wait for whoever is changing the row.
            sql.execute(
                """
                INSERT INTO server (name)
                SELECT ?::text EXCEPT SELECT name FROM server
                    ON CONFLICT DO NOTHING""",
                name);
          }
          return sql.one(
              """
              SELECT token, beat, coalesce(holder, ''), NOT pg_try_advisory_xact_lock_shared(token)
                FROM server
               WHERE name = ?""",
              row ->
                  new Seen(
                      row.getObject(1, Long.class),
                      row.getLong(2),
                      row.getString(3),
                      row.getBoolean(4)),
              name);
        });
  }

  /**
   * Takes the name, unless the row has changed since it was seen. It gives up on a row that is
   * locked before the connection's timeout would, which would leave a session waiting each time.
   */
  public boolean take(Seen seen, String holder) {
    Sql.Work<Integer> update =
        sql -> {
          sql.execute(END_HALF_SENT);
          return sql.execute(
              """
              UPDATE server
                 SET token = ?, holder = ?, beat = beat + 1, incarnation = incarnation + 1
                FROM set_config('lock_timeout', '2s', true)
               WHERE name = ? AND token IS NOT DISTINCT FROM ? AND beat = ?""",
              token,
              holder,
              name,
              seen.token(),
              seen.beat());
        };
    return run(sql -> Schema.whileKnown(database.address(), database.isDistributed(), sql, update))
        == 1;
  }

  /**
   * Shows that this process is alive, and frees the pool from connections that are stuck.
   *
   * @return how many volumes were ever moved away from the name, or empty if this process has lost
   *     it
   */
  public Optional<Long> beat() {
    return run(
        sql -> {
          watchdog.look(sql);
          return sql.first(
              """
              UPDATE server
                 SET beat = beat + 1
                FROM set_config('synchronous_commit', 'off', true)
               WHERE name = ? AND token = ?
              RETURNING departures""",
              row -> row.getLong(1),
              name,
              token);
        });
  }

  /**
   * Returns volumes that have certainly not left this server. One that left and came back is
   * unsettled until it has recovered. On Citus it returns none: a worker may answer the query, and
   * show a move later than the coordinator's count did.
   */
  public Set<VolumeId> settledVolumes() {
    if (database.isDistributed()) {
      return Set.of();
    }
    return Set.copyOf(
        run(
            sql ->
                sql.list(
                    "SELECT id FROM volume WHERE server = ? AND arrival IS NULL",
                    row -> new VolumeId(row.getLong(1)),
                    name)));
  }

  /** Frees the name, so that a successor need not wait. */
  public void release() {
    run(
        sql ->
            sql.execute(
                "UPDATE server SET token = NULL, holder = NULL WHERE name = ? AND token = ?",
                name,
                token));
  }

  @Override
  public void close() {
    Connection old = connection;
    connection = null;
    if (old != null) {
      try {
        old.close();
      } catch (SQLException e) {
        LoggerFactory.getLogger(ServerRow.class).debug("Closing a lost connection failed.", e);
      }
    }
  }

  private <T> T run(Sql.Work<T> work) {
    try {
      if (connection == null) {
        connection = database.connect();
        connection.setNetworkTimeout(Runnable::run, (int) TIMEOUT.toMillis());
        hasLock = false;
        looks = 0; // A database that has gone back in time may lack the row.
      }
      if (!hasLock) {
        // An earlier connection of this process may have it for a while yet.
        hasLock =
            new Sql(connection)
                .one("SELECT pg_try_advisory_lock(?)", row -> row.getBoolean(1), token);
        // While this process was away, nothing kept a newer one from upgrading the schema.
        Schema.whileKnown(
            database.address(), database.isDistributed(), new Sql(connection), known -> true);
      }
      return work.run(new Sql(connection));
    } catch (SQLException e) {
      close();
      throw new DatabaseException(e);
    }
  }
}
