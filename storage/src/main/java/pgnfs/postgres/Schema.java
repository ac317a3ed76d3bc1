package pgnfs.postgres;

import com.google.common.base.Throwables;
import com.zaxxer.hikari.util.DriverDataSource;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;

/** Creates and upgrades the private schema, which has a Flyway history of its own. */
final class Schema {
  /** The number of the last migration. */
  static final int VERSION = 9;

  private static final String NAME = "pgnfs_store";
  private static final int OLDEST_POSTGRES = 15;

  /** An advisory lock, "pgnfs" in ASCII. Flyway's own does not cover creating the schema. */
  private static final long MIGRATION_LOCK = 0x70676e6673L;

  private static final String NO_TIMEOUTS = "SET statement_timeout = 0; SET lock_timeout = 0";

  /** Citus would send parts of the schema to its workers, which takes a superuser at this point. */
  private static final String ON_THIS_NODE =
      "; SELECT set_config(name, 'off', false) FROM (VALUES ('citus.enable_ddl_propagation')) setting (name) WHERE current_setting(name, true) IS NOT NULL";

  /** Sets up Flyway's sessions. A pooler would refuse the settings as options of the login. */
  private static final class Settings extends BaseCallback {
    private final String statements;

    Settings(String statements) {
      this.statements = statements;
    }

    @Override
    public boolean supports(Event event, Context context) {
      return event == Event.AFTER_CONNECT;
    }

    @Override
    public void handle(Event event, Context context) {
      try {
        new Sql(context.getConnection()).execute(statements);
      } catch (SQLException e) {
        throw new FlywayException(e);
      }
    }
  }

  private Schema() {}

  /** The connection must be closed afterwards, which releases the lock. */
  static void prepare(DatabaseAddress address, Sql sql) throws SQLException {
    int postgres = sql.connection().getMetaData().getDatabaseMajorVersion();
    if (postgres < OLDEST_POSTGRES) {
      throw new SetupException(
          "The database %s runs PostgreSQL %d, and pgnfs needs %d or later."
              .formatted(address, postgres, OLDEST_POSTGRES));
    }
    // Loading Flyway takes about a second, which most starts can do without.
    int found = storedVersion(address, sql);
    if (found < VERSION) {
      lock(sql);
      if (found > 0 && storedVersion(address, sql) < VERSION) {
        // An older process would go on writing to tables that it does not know.
        requireNoServer(
            sql,
            "The schema in %s cannot be upgraded while an older pgnfs serves".formatted(address));
      }
      migrate(address, isDistributed(sql) ? NO_TIMEOUTS : NO_TIMEOUTS + ON_THIS_NODE);
    }
    requireKnown(address, sql);
  }

  /**
   * Runs work on a schema that is known, and that no other process is upgrading. After a failure
   * the connection must be closed.
   */
  static <T> T whileKnown(Database database, Sql sql, Sql.Work<T> work) throws SQLException {
    sql.execute("SELECT pg_advisory_lock_shared(?)", MIGRATION_LOCK);
    requireKnown(database.address(), sql);
    if (isDistributed(sql) != database.isDistributed()) {
      throw new SetupException(
          "The tables in %s have been distributed since this process started: start it again."
              .formatted(database.address()));
    }
    T result = work.run(sql);
    sql.execute("SELECT pg_advisory_unlock_shared(?)", MIGRATION_LOCK);
    return result;
  }

  /** Refuses a schema that a newer pgnfs has upgraded. */
  static void requireKnown(DatabaseAddress address, Sql sql) throws SQLException {
    int found = lastMigration(sql);
    if (found > VERSION) {
      throw new SetupException(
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

  /** Tells whether {@link Citus#distribute} has been run. */
  static boolean isDistributed(Sql sql) throws SQLException {
    return sql.one(
        "SELECT to_regproc('commit_changes_on_worker') IS NOT NULL", row -> row.getBoolean(1));
  }

  /** Fails with a sentence that starts with the problem, if some process serves. */
  static void requireNoServer(Sql sql, String problem) throws SQLException {
    List<String> holders =
        sql.list(
            "SELECT holder FROM server WHERE NOT pg_try_advisory_xact_lock_shared(token)",
            row -> row.getString(1));
    if (!holders.isEmpty()) {
      throw SetupException.passing(problem + ": stop " + String.join(" and ", holders) + ".");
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
      throw new SetupException(
          "A privilege is missing in %s: pgnfs's tables belong to the role %s, so connect as that role or a member of it."
              .formatted(address, otherOwner.get()));
    }
    if (sql.one("SELECT to_regclass('schema_history') IS NULL", row -> row.getBoolean(1))) {
      return 0;
    }
    return lastMigration(sql);
  }

  private static int lastMigration(Sql sql) throws SQLException {
    return sql.one(
        "SELECT coalesce(max(version::numeric), 0) FROM schema_history WHERE success",
        row -> row.getInt(1));
  }

  private static void migrate(DatabaseAddress address, String settings) throws SQLException {
    var source = new DriverDataSource(address.jdbcUrl(), null, address.properties(), null, null);
    try {
      Flyway.configure()
          .dataSource(source)
          .callbacks(new Settings(settings))
          .schemas(NAME)
          .table("schema_history")
          .locations("classpath:pgnfs/postgres/migration")
          .failOnMissingLocations(true)
          .placeholderReplacement(false)
          .group(true)
          .load()
          .migrate();
    } catch (FlywayException e) {
      for (Throwable link : Throwables.getCausalChain(e)) {
        if (link instanceof SQLException cause) {
          throw cause;
        }
      }
      throw new SetupException(
          "Cannot set up the schema %s in %s (%s)."
              .formatted(
                  NAME, address, String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
    }
  }
}
