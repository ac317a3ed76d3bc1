package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestStorage;

/** Default privileges open none of the private schema, however its objects were made. */
@Timeout(120)
class PrivateSchemaTest {
  private static final String USABLE =
      """
      SELECT has_schema_privilege('%1$s', 'pgnfs_store', 'USAGE, CREATE')::integer
           + (SELECT count(*) FROM pg_class WHERE relnamespace = 'pgnfs_store'::regnamespace
                 AND relkind IN ('r', 'v', 'S') AND has_table_privilege('%1$s', oid, 'SELECT, UPDATE'))
           + (SELECT count(*) FROM pg_proc WHERE pronamespace = 'pgnfs_store'::regnamespace
                 AND has_function_privilege('%1$s', oid, 'EXECUTE'))""";

  @AutoClose private final TestDatabase reporting = TestDatabase.createEmpty();
  @AutoClose private final TestDatabase backup = TestDatabase.createEmpty();
  private final TestDatabase database = TestDatabase.createEmpty();

  @Test
  void neitherAMigrationNorARestoreLetsARoleInButADeliberateGrantStays() {
    try (var tables = new Tables(database)) {
      for (String kind : new String[] {"SCHEMAS", "TABLES", "SEQUENCES", "FUNCTIONS"}) {
        tables.run(
            "ALTER DEFAULT PRIVILEGES GRANT ALL ON %s TO %s".formatted(kind, reporting.name()));
      }
      Database.open(database.address(), 1).close();
      assertThat(tables.number(USABLE.formatted(reporting.name()))).isZero();

      // A restored dump has the first two grants.
      tables.run("GRANT USAGE ON SCHEMA pgnfs_store TO " + reporting.name());
      tables.run("GRANT SELECT ON ALL TABLES IN SCHEMA pgnfs_store TO " + reporting.name());
      tables.run("GRANT SELECT ON installation TO " + backup.name());
      try (var storage = TestStorage.start(database, database.address(), settings -> settings)) {
        assertThat(tables.number(USABLE.formatted(reporting.name()))).isZero();
        assertThat(tables.number(USABLE.formatted(backup.name()))).isOne();
      }
    }
  }
}
