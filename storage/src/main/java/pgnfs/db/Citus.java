package pgnfs.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;

/** Spreads the tables over the workers of a Citus cluster. {@code distribute.sql} says how. */
public final class Citus {
  /** The most that Citus allows. */
  public static final int MAX_SHARDS = 64_000;

  private static final int OLDEST_CITUS = 14;

  /** Before this, a function in SQL is planned without its arguments, so Citus finds no shard. */
  private static final int OLDEST_POSTGRES = 18;

  private static final List<String> SCRIPTS =
      List.of(
          "citus/R__00_stay_on_coordinator.sql",
          "citus/R__85_adapt_functions.sql",
          "distribute.sql",
          "citus/R__86_send_functions.sql",
          "migration/R__90_close_private_schema.sql");

  /** A volume, and the host and port of the worker that has it. */
  public record Placement(String volume, String worker) {}

  /**
   * How the tables are distributed.
   *
   * @param isNew false if they had been already
   * @param workers how many have a shard
   */
  public record Layout(boolean isNew, int shards, int workers, List<Placement> placements) {}

  private Citus() {}

  /**
   * Distributes the tables with all their rows in one transaction, unless that has been done. The
   * database must be opened again before any other use.
   *
   * @throws UserError if it is no coordinator with workers, or if a process serves from it
   */
  public static Layout distribute(Database database, int shards) {
    try (Connection connection = database.connect()) {
      var sql = new Sql(connection);
      Schema.lock(sql);
      boolean isNew = !Schema.isDistributed(sql);
      if (isNew) {
        requireCluster(database.address(), sql);
        Schema.requireNoServer(sql, "The tables cannot be distributed while pgnfs serves");
        runScripts(sql, shards);
      }
      return layout(sql, isNew);
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  private static void requireCluster(DatabaseAddress address, Sql sql) throws SQLException {
    Optional<Integer> citus =
        sql.first(
            "SELECT split_part(extversion, '.', 1)::integer FROM pg_extension WHERE extname = 'citus'",
            row -> row.getInt(1));
    if (citus.isEmpty()) {
      throw new UserError(
          "The database %s has no Citus: give the coordinator of a cluster, after CREATE EXTENSION citus."
              .formatted(address));
    }
    int postgres = sql.connection().getMetaData().getDatabaseMajorVersion();
    if (citus.get() < OLDEST_CITUS || postgres < OLDEST_POSTGRES) {
      throw new UserError(
          "The database %s runs Citus %d on PostgreSQL %d, and pgnfs needs Citus %d on PostgreSQL %d or later."
              .formatted(address, citus.get(), postgres, OLDEST_CITUS, OLDEST_POSTGRES));
    }
    List<Boolean> synced =
        sql.list(
            """
            SELECT hasmetadata AND metadatasynced
              FROM pg_dist_node
             WHERE groupid <> 0 AND noderole = 'primary' AND isactive AND shouldhaveshards""",
            row -> row.getBoolean(1));
    if (synced.isEmpty()) {
      throw new UserError(
          "The database %s has no workers: add them with citus_add_node.".formatted(address));
    }
    if (synced.contains(false)) {
      throw new UserError(
          "A worker of %s lacks the metadata of Citus: run start_metadata_sync_to_all_nodes."
              .formatted(address));
    }
  }

  private static void runScripts(Sql sql, int shards) throws SQLException {
    sql.connection().setAutoCommit(false);
    sql.script(
        Schema.AS_OWNER
            + ";"
            + Schema.ONE_CONNECTION
            + "; SET LOCAL citus.shard_count = "
            + shards);
    // Every use of a volume starts here, so this waits for those under way and keeps out the next.
    sql.script("LOCK volume");
    sql.script("SELECT apply_journal(id) FROM volume"); // Distributed tables have no tail.
    sql.script("SELECT dissolve_pools()");
    try {
      for (String script : SCRIPTS) {
        sql.script(Resources.toString(Resources.getResource(Citus.class, script), UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    sql.connection().commit();
    sql.connection().setAutoCommit(true);
  }

  private static Layout layout(Sql sql, boolean isNew) throws SQLException {
    List<Placement> placements =
        sql.list(
            """
            SELECT name, nodename || ':' || nodeport
              FROM all_volumes()
              JOIN pg_dist_shard_placement ON shardid = get_shard_id_for_distribution_column('log', id)
             WHERE name IS NOT NULL
             ORDER BY name""",
            row -> new Placement(row.getString(1), row.getString(2)));
    return sql.one(
        """
        SELECT count(*), count(DISTINCT groupid)
          FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
         WHERE logicalrelid = 'log'::regclass""",
        row -> new Layout(isNew, row.getInt(1), row.getInt(2), placements));
  }
}
