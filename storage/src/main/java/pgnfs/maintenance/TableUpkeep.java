package pgnfs.maintenance;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;

/** Runs VACUUM and ANALYZE on pgnfs's tables, and finds out what keeps VACUUM from its work. */
public final class TableUpkeep implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableUpkeep.class);

  private static final int BYTES_PER_DEAD_ROW = 6;
  private static final int ROUNDS = 8;
  private static final long TIGHT_BYTES = 512 << 20;
  private static final Duration NO_LIMIT = Duration.ZERO;

  /** PostgreSQL's estimates for one relation. */
  public record Counts(long live, long dead) {}

  /**
   * One of pgnfs's tables.
   *
   * @param name quoted as need be
   * @param changed how many rows have changed since it was analyzed
   * @param bytes on disk, with its indexes and its TOAST table
   */
  public record Table(String name, Counts rows, Counts toast, long changed, long bytes) {}

  private final Database database;
  private final Set<Connection> running = ConcurrentHashMap.newKeySet();
  private volatile boolean isClosed;

  public TableUpkeep(Database database) {
    this.database = database;
  }

  /** Measures the size only if asked, as that looks at every file of every table. */
  public List<Table> tables(boolean withSizes) {
    String source = database.isDistributed() ? "cluster_table_counts(?)" : "table_counts(?)";
    return database.runBulk(
        sql ->
            sql.list(
                "SELECT name, live, dead, toast_live, toast_dead, changed, bytes FROM " + source,
                row ->
                    new Table(
                        row.getString(1),
                        new Counts(row.getLong(2), row.getLong(3)),
                        new Counts(row.getLong(4), row.getLong(5)),
                        row.getLong(6),
                        row.getLong(7)),
                withSizes));
  }

  /**
   * Runs a plain VACUUM, which lets reads and writes go on.
   *
   * @param thorough whether to clean every index, and give empty pages at the end back
   * @param paced whether to leave most of the disk's time to others, and a table to an autovacuum
   *     that has begun
   */
  public void vacuum(List<Table> tables, boolean analyzes, boolean thorough, boolean paced) {
    run(
        paced,
        NO_LIMIT,
        "VACUUM (ANALYZE %1$s, TRUNCATE %2$s, SKIP_LOCKED %3$s, INDEX_CLEANUP %4$s, PARALLEL 0)"
            .formatted(analyzes, thorough, paced && !thorough, thorough ? "ON" : "AUTO"),
        tables);
  }

  /** Like a thorough, unpaced {@link #vacuum}, but gives up on each table that takes longer. */
  public void vacuumWithin(List<Table> tables, Duration limit) {
    run(false, limit, "VACUUM (TRUNCATE true, INDEX_CLEANUP ON, PARALLEL 0)", tables);
  }

  /**
   * Returns a count that changes when files or contents are deleted, or nothing while deleted
   * contents await VACUUM.
   */
  public OptionalLong vacuumedDeletions() {
    return database.runBulk(
        sql ->
            sql.first(
                    """
            SELECT pg_stat_get_tuples_deleted('blob'::regclass) + pg_stat_get_tuples_deleted('inode'::regclass)
             WHERE pg_stat_get_dead_tuples('blob'::regclass) = 0""",
                    row -> OptionalLong.of(row.getLong(1)))
                .orElse(OptionalLong.empty()));
  }

  public long sharedBufferBytes() {
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT pg_size_bytes(current_setting('shared_buffers'))", row -> row.getLong(1)));
  }

  public void analyze(List<Table> tables) {
    run(true, NO_LIMIT, "ANALYZE (SKIP_LOCKED)", tables);
  }

  /**
   * Describes what needs old rows or old parts of the write-ahead log, each under a key that stays
   * equal for as long as it does not move on. A role without pg_read_all_stats is not told since
   * when another role's transaction runs.
   */
  public Map<String, String> holders() {
    List<Map.Entry<String, String>> holders =
        database.runBulk(
            sql ->
                sql.list(
                    """
        SELECT concat_ws(' ', pid, backend_xid, backend_xmin),
               format('%s of process %s (%s)',
                      CASE WHEN datid IS NULL THEN 'a standby''s query, by way' ELSE 'the transaction' END, pid,
                      concat_ws(', ', 'role ' || usename, 'database ' || datname,
                                'application ' || nullif(application_name, ''),
                                'open since ' || to_char(xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')))
          FROM pg_stat_activity
         WHERE pid <> pg_backend_pid() AND usesysid IS NOT NULL
           AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
           AND (backend_xid IS NOT NULL
                OR (backend_xmin IS NOT NULL AND coalesce(datname, current_database()) = current_database()))
        UNION ALL
        SELECT transaction::text, format('the prepared transaction %L (database %s)', gid, database)
          FROM pg_prepared_xacts
        UNION ALL
        SELECT concat_ws(' ', slot_name, xmin, restart_lsn),
               format('the replication slot %s (%s, keeping %s of write-ahead log%s)', slot_name,
                      CASE WHEN active THEN 'active' ELSE 'inactive' END,
                      pg_size_pretty(coalesce(pg_current_wal_lsn() - restart_lsn, 0)),
                      CASE WHEN xmin IS NOT NULL THEN ' and old rows' END)
          FROM pg_replication_slots
         WHERE xmin IS NOT NULL OR (restart_lsn IS NOT NULL AND NOT active)
            OR pg_current_wal_lsn() - restart_lsn > 1073741824""",
                    row -> Map.entry(row.getString(1), row.getString(2))));
    return ImmutableMap.<String, String>builder().putAll(holders).buildKeepingLast();
  }

  /** Returns those of the earlier holders that have not moved on since. */
  public Map<String, String> stillHolding(Map<String, String> earlier) {
    return Maps.filterKeys(holders(), earlier::containsKey);
  }

  /** Cancels the commands that are running. */
  @Override
  public void close() {
    isClosed = true;
    for (Connection connection : running) {
      try {
        connection.unwrap(PGConnection.class).cancelQuery();
      } catch (SQLException e) {
        LOG.debug("VACUUM could not be cancelled.", e);
      }
    }
  }

  /**
   * Space can be reused only once VACUUM's list of dead rows is full, or at its end. So the list is
   * kept short, but each time costs a scan of the indexes.
   */
  private static long workKilobytes(Table table) {
    long bytes = Math.max(table.rows().dead(), table.toast().dead()) * BYTES_PER_DEAD_ROW / ROUNDS;
    return Longs.constrainToRange(bytes >> 10, 1 << 10, 64 << 10);
  }

  /** Uses a connection of its own, as it may need one for long. */
  private void run(boolean paced, Duration limit, String command, List<Table> tables) {
    try (Connection connection = database.connect()) {
      running.add(connection);
      try (Statement statement = connection.createStatement()) {
        statement.execute(
            "SET vacuum_cost_limit = 2000; SET vacuum_cost_delay = "
                + (paced ? 2 : 0)
                + "; SET statement_timeout = "
                + limit.toMillis());
        if (database.reserve().freeBytes().orElse(Long.MAX_VALUE) < TIGHT_BYTES) {
          // VACUUM logs each page that it changes, and could outrun the checkpoints and fill the
          // disk. It sleeps after 100 such pages, so this allows it one max_wal_size a second.
          statement.execute(
              """
              SELECT set_config('vacuum_cost_delay',
                                (100 * 8192 * 1000.0 / pg_size_bytes(current_setting('max_wal_size')))::text, false)""");
        }
        if (connection.getMetaData().getDatabaseMajorVersion() >= 16) {
          // Each time that VACUUM has gone round its buffers, it waits for the log to be flushed.
          statement.execute("SET vacuum_buffer_usage_limit = '16MB'");
        }
        runOnEach(statement, command, tables);
      } finally {
        running.remove(connection);
      }
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }

  /** A table that is damaged, or needs room, must not keep the others from making some. */
  private void runOnEach(Statement statement, String command, List<Table> tables)
      throws SQLException {
    SQLException failure = null;
    for (Table table : tables) {
      try {
        if (!isClosed) {
          statement.execute("SET maintenance_work_mem = " + workKilobytes(table));
          statement.execute(command + " " + table.name());
        }
      } catch (SQLException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
