package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestStorage;
import pgnfs.write.Durability;

@Timeout(120)
class SchemaTest {
  private final TestDatabase database = TestDatabase.createEmpty();
  private final Tables tables = new Tables(database);

  @AfterEach
  void close() {
    tables.close();
    database.close();
  }

  @Test
  void sharesADatabaseWithAnApplicationAndItsDefaults() {
    Properties login = database.address().properties();
    Flyway.configure()
        .dataSource(
            database.address().jdbcUrl(), login.getProperty("user"), login.getProperty("password"))
        .baselineVersion("42")
        .load()
        .baseline();
    for (String setting :
        List.of(
            "statement_timeout = '100ms'",
            "synchronous_commit = off",
            "default_transaction_isolation = serializable",
            "array_nulls = off",
            "standard_conforming_strings = off",
            "transform_null_equals = on",
            "quote_all_identifiers = on",
            "search_path = public")) {
      tables.run("ALTER DATABASE " + database.name() + " SET " + setting);
    }
    tables.run("CREATE TABLE public.log (line text)");

    try (var storage = TestStorage.start(database, database.address(), settings -> settings)) {
      recordCommits();
      var root = new AsRoot(storage.data());
      root.write(root.create("file"), 0, AsRoot.noise(1, 1 << 20), Stability.STABLE);

      assertThat(tables.text("SELECT array_agg(setting) FROM public.commits")).isEqualTo("{on,on}");
      storage.awaitNoTail();
      try (var application = new Tables(database)) {
        application.run("SELECT pgnfs.write_file('data', '/a/NULL', 'text')");
        assertThat(application.text("SELECT line FROM pgnfs.read_lines('data', '/a/NULL')"))
            .isEqualTo("text");
      }
      assertThat(storage.problems("data")).isEmpty();
      assertThat(tables.text("SELECT array_agg(version) FROM public.flyway_schema_history"))
          .isEqualTo("{42}");
    }
  }

  @Test
  void relaxedModeWaitsForTheDiskOnlyOnCommitsAndStableWrites() {
    try (var storage =
        TestStorage.start(
            database, database.address(), s -> s.withDurability(Durability.RELAXED))) {
      recordCommits();
      var root = new AsRoot(storage.data());
      InodeId file = root.create("file");
      root.fs().commit(file);
      root.fs().commit(file);
      root.chmod(file, 0600);
      root.write(file, 0, Bytes.utf8("text"), Stability.STABLE);

      assertThat(tables.text("SELECT array_agg(setting) FROM public.commits"))
          .isEqualTo("{off,on,off,on}");
    }
  }

  @Test
  void versionIsThatOfTheLastMigration() {
    Database.open(database.address(), 1).close();

    assertThat(tables.number("SELECT max(version::int) FROM schema_history"))
        .isEqualTo(Schema.VERSION);
  }

  @Test
  void newerSchemaIsRefused() {
    Database.open(database.address(), 1).close();
    tables.run("UPDATE schema_history SET version = '999' WHERE version = '9'");

    assertThatThrownBy(() -> Database.open(database.address(), 1))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("schema version 999, newer than");
  }

  @Test
  void processesThatStartTogetherMigrateOnce() {
    Stream.generate(() -> Eventually.inThread(() -> Database.open(database.address(), 1)))
        .limit(3)
        .toList()
        .forEach(opening -> opening.join().close());

    assertThat(tables.number("SELECT count(*) - count(DISTINCT script) FROM schema_history"))
        .isZero();
  }

  @Test
  void scriptsAndTheirHistoryAreOneTransaction() {
    Database.open(database.address(), 1).close();

    assertThat(
            tables.number(
                """
                SELECT count(DISTINCT xmin::text)
                  FROM (SELECT xmin FROM schema_history WHERE type = 'SQL'
                        UNION ALL SELECT xmin FROM pg_proc WHERE proname = 'latest') written"""))
        .isOne();
  }

  /** Notes how each group is committed, and makes it take longer than the application's timeout. */
  private void recordCommits() {
    tables.run(
        """
        CREATE TABLE public.commits (setting text);
        CREATE FUNCTION note_commit() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
          IF current_query() ~ 'append_journal|commit_changes' THEN
            PERFORM pg_sleep(0.15);
            INSERT INTO public.commits VALUES (current_setting('synchronous_commit'));
          END IF;
          RETURN NULL;
        END $$;
        CREATE TRIGGER note_commit AFTER INSERT ON pgnfs_store.log EXECUTE FUNCTION note_commit()""");
  }
}
