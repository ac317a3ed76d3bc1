package pgnfs.db;

import com.google.common.base.Throwables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.flywaydb.database.postgresql.PostgreSQLConfigurationExtension;
import org.postgresql.ds.PGSimpleDataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;

/** Creates and upgrades the private schema, which has a Flyway history of its own. */
public final class Schema {
  private static final Logger LOG = LoggerFactory.getLogger(Schema.class);

  /** The number of the last migration. A release that changes only functions needs one too. */
  public static final int VERSION = 10;

  private static final String NAME = "pgnfs_store";
  private static final String SCRIPTS = "classpath:pgnfs/db/migration";
  private static final String CITUS_SCRIPTS = "classpath:pgnfs/db/citus";
  private static final int OLDEST_POSTGRES = 15;

  /** An advisory lock, "pgnfs" in ASCII. Flyway's own does not cover creating the schema. */
  private static final long MIGRATION_LOCK = 0x70676e6673L;

  /** Citus would send parts of the schema to its workers, which takes a superuser at this point. */
  private static final String ON_THIS_NODE =
      "SELECT set_config(name, 'off', false) FROM (VALUES ('citus.enable_ddl_propagation')) setting (name) WHERE current_setting(name, true) IS NOT NULL";

  /**
   * What an upgrade adds must have the same owner as the rest, whichever member of it runs that.
   */
  static final String AS_OWNER =
      "SELECT set_config('role', pg_get_userbyid(relowner), false) FROM pg_class WHERE oid = to_regclass('volume')";

  /**
   * On Citus, tables and functions can reach a worker in one transaction only over one connection.
   */
  static final String ONE_CONNECTION = "SET citus.multi_shard_modify_mode = sequential";

  private Schema() {}

  /** The connection must be closed afterwards, which releases the lock. */
  static void prepare(DatabaseAddress address, Sql sql) throws SQLException {
    requireNoWorker(address, sql);
    int postgres = sql.connection().getMetaData().getDatabaseMajorVersion();
    if (postgres < OLDEST_POSTGRES) {
      throw new UserError(
          "The database %s runs PostgreSQL %d, and pgnfs needs %d or later."
              .formatted(address, postgres, OLDEST_POSTGRES));
    }
    // Loading Flyway takes about a second, which most starts can do without.
    int found = storedVersion(address, sql);
    if (found < VERSION) {
      requireWritable(address, sql, found);
      lock(sql);
      found = storedVersion(address, sql);
    }
    if (found < VERSION) {
      if (found > 0) {
        // An older process would go on writing to tables that it does not know.
        requireNoServer(
            sql,
            "The schema in %s cannot be upgraded while an older pgnfs serves".formatted(address));
        LOG.info(
            "Upgrading the schema from version {} to {}, once open transactions on it have ended.",
            found,
            VERSION);
        // The last scripts rely on all the others having run, so Flyway must not skip any.
        sql.execute("DELETE FROM schema_history WHERE type = 'SQL' AND version IS NULL");
      }
      migrate(address, isDistributed(sql));
    }
    requireKnown(address, sql);
  }

  /**
   * Runs work on a schema that is known, and that no other process is upgrading. After a failure
   * the connection must be closed.
   */
  public static <T> T whileKnown(
      DatabaseAddress address, boolean isDistributed, Sql sql, Sql.Work<T> work)
      throws SQLException {
    sql.execute("SELECT pg_advisory_lock_shared(?)", MIGRATION_LOCK);
    requireKnown(address, sql);
    if (isDistributed(sql) != isDistributed) {
      throw new UserError(
          "The tables in %s have been distributed since this process started: start it again."
              .formatted(address));
    }
    T result = work.run(sql);
    sql.execute("SELECT pg_advisory_unlock_shared(?)", MIGRATION_LOCK);
    return result;
  }

  /** Refuses a schema that a newer pgnfs has upgraded. */
  public static void requireKnown(DatabaseAddress address, Sql sql) throws SQLException {
    int found = lastMigration(sql);
    if (found > VERSION) {
      throw new UserError(
          "The database %s has schema version %d, newer than this pgnfs knows (%d): upgrade pgnfs."
              .formatted(address, found, VERSION));
    }
  }

  /**
   * Keeps others from changing the schema and from starting to serve, until the connection ends.
   */
  static void lock(Sql sql) throws SQLException {
    sql.execute("SELECT pg_advisory_lock(?)", MIGRATION_LOCK);
  }

  /** Tells whether {@code pgnfs distribute} has been run. */
  static boolean isDistributed(Sql sql) throws SQLException {
    return sql.isTrue("SELECT to_regproc('commit_changes_on_worker') IS NOT NULL");
  }

  /** Fails with a sentence that starts with the problem, if some process serves. */
  static void requireNoServer(Sql sql, String problem) throws SQLException {
    List<String> holders =
        sql.list(
            "SELECT holder FROM server WHERE NOT pg_try_advisory_xact_lock_shared(token)",
            row -> row.getString(1));
    if (!holders.isEmpty()) {
      throw new UserError(
          UserError.Code.IN_USE, problem + ": stop " + String.join(" and ", holders) + ".");
    }
  }

  /** Refuses a worker of Citus, which has neither the servers' rows nor their locks. */
  private static void requireNoWorker(DatabaseAddress address, Sql sql) throws SQLException {
    if (sql.isTrue("SELECT to_regclass('pg_dist_local_group') IS NOT NULL")
        && sql.isTrue("SELECT groupid <> 0 FROM pg_dist_local_group")) {
      throw new UserError(
          "The database %s is a worker of Citus: connect to the coordinator.".formatted(address));
    }
  }

  private static void requireWritable(DatabaseAddress address, Sql sql, int found)
      throws SQLException {
    Optional<ReadOnly> cause = ReadOnly.of(sql);
    if (cause.isPresent()) {
      String problem =
          found == 0
              ? "pgnfs's tables cannot be made in it"
              : "its schema cannot be upgraded from version %d to %d: until it has been, read it with the older pgnfs"
                  .formatted(found, VERSION);
      throw new UserError(
          UserError.Code.READ_ONLY,
          "The database %s %s, so %s.".formatted(address, cause.get().words(), problem));
    }
  }

  private static int storedVersion(DatabaseAddress address, Sql sql) throws SQLException {
    Optional<String> otherOwner =
        sql.first(
            """
            SELECT pg_get_userbyid(nspowner)
              FROM pg_namespace
             WHERE nspname = ? AND NOT has_schema_privilege(oid, 'USAGE')""",
            row -> row.getString(1),
            NAME);
    if (otherOwner.isPresent()) {
      throw new UserError(
          "A privilege is missing in %s: pgnfs's tables belong to the role %s, so connect as that role or a member of it."
              .formatted(address, otherOwner.get()));
    }
    if (sql.isTrue("SELECT to_regclass('schema_history') IS NULL")) {
      return 0;
    }
    return lastMigration(sql);
  }

  private static int lastMigration(Sql sql) throws SQLException {
    return sql.one(
        "SELECT coalesce(max(version::numeric), 0) FROM schema_history WHERE success",
        row -> row.getInt(1));
  }

  private static void migrate(DatabaseAddress address, boolean isDistributed) throws SQLException {
    // Flyway's sessions are set up as the pool's are, and act as the tables' owner.
    String setUp = AS_OWNER + ";" + (isDistributed ? ONE_CONNECTION : ON_THIS_NODE);
    var sessions =
        new PGSimpleDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            return SessionSettings.connect(address, isDistributed, setUp);
          }
        };
    try {
      FluentConfiguration flyway =
          Flyway.configure()
              .dataSource(sessions)
              .schemas(NAME)
              .table("schema_history")
              .locations(
                  isDistributed ? new String[] {SCRIPTS, CITUS_SCRIPTS} : new String[] {SCRIPTS})
              .failOnMissingLocations(true)
              .placeholderReplacement(false)
              .group(true)
              // A released database has run scripts that V9 now sums up.
              .validateOnMigrate(false);
      // With a transaction's lock, Flyway would commit its history apart from the scripts.
      flyway
          .getConfigurationExtension(PostgreSQLConfigurationExtension.class)
          .setTransactionalLock(false);
      flyway.load().migrate();
    } catch (FlywayException e) {
      for (Throwable link : Throwables.getCausalChain(e)) {
        if (link instanceof SQLException cause) {
          throw cause;
        }
      }
      throw new UserError(
          "Cannot set up the schema %s in %s (%s)."
              .formatted(
                  NAME, address, String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
    }
  }
}
