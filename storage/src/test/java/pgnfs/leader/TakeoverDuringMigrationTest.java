package pgnfs.leader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.db.Database;
import pgnfs.db.Schema;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

/** Whichever of a takeover and a migration comes second must see the first. */
@Timeout(120)
class TakeoverDuringMigrationTest {
  /**
   * Every release must use this number, since it is how two of them keep out of each other's way.
   */
  private static final long MIGRATION_LOCK = 0x70676e6673L;

  private final TestDatabase testDatabase = TestDatabase.create();
  private final Database database = Database.open(testDatabase.address(), 1);
  private final Tables tables = new Tables(testDatabase);
  private final ServerRow row = new ServerRow(database, "default");
  private final ServerRow.Seen seen = row.look();

  @AfterEach
  void close() {
    row.close();
    tables.close();
    database.close();
    testDatabase.close();
  }

  @Test
  void nameIsNotTakenOnceTheMigrationHasMadeTheSchemaNewer() {
    var taken = duringMigration(() -> row.take(seen, "the standby"), true);

    assertThatThrownBy(taken::join).hasMessageContaining("newer than this pgnfs");
    assertThat(tables.number("SELECT count(token) FROM server")).isZero();
  }

  @Test
  void standbysNextLooksNeitherReadTheSchemasVersionNorWrite() {
    tables.run("BEGIN; LOCK schema_history; LOCK server IN SHARE MODE");

    for (int look = 0; look < 10; look++) {
      assertThat(row.look()).isEqualTo(seen);
    }
  }

  @Test
  void nameIsTakenOnceTheMigrationHasFailed() {
    assertThat(duringMigration(() -> row.take(seen, "the standby"), false).join()).isTrue();
    assertThat(tables.number("SELECT token FROM server")).isEqualTo(row.token());
  }

  /** Without its connection the holder looks dead, so it does not hold the migration back. */
  @Test
  void holderThatWasAwayDoesNotBeatOnANewerSchema() {
    assertThat(row.take(seen, "the holder")).isTrue();
    long beats = tables.number("SELECT beat FROM server");
    row.close();
    var beat = duringMigration(row::beat, true);

    assertThatThrownBy(beat::join).hasMessageContaining("newer than this pgnfs");
    assertThat(tables.number("SELECT beat FROM server")).isEqualTo(beats);
  }

  @Test
  void migrationWaitsForATakeoverThatIsUnderWayAndThenGivesUp() {
    tables.run("DELETE FROM schema_history WHERE version = '" + Schema.VERSION + "'");
    try (var obstacle = new Tables(testDatabase)) {
      obstacle.run("BEGIN; SELECT FROM server FOR UPDATE");
      var taken = Eventually.inThread(() -> row.take(seen, "the standby"));
      awaitLock("transactionid");
      var migration = Eventually.inThread(() -> Database.open(testDatabase.address(), 1));
      awaitLock("advisory");
      obstacle.run("COMMIT");

      assertThat(taken.join()).isTrue();
      assertThatThrownBy(migration::join).hasMessageContaining("serves: stop the standby");
    }
  }

  /** Plays a newer pgnfs, whose migration ends once the call waits for it. */
  private <T> CompletableFuture<T> duringMigration(Callable<T> call, boolean succeeds) {
    try (var newer = new Tables(testDatabase)) {
      newer.run("SELECT pg_advisory_lock(" + MIGRATION_LOCK + ")");
      newer.run("BEGIN; UPDATE schema_history SET version = '1000' WHERE version = '9'");
      CompletableFuture<T> result = Eventually.inThread(call);
      awaitLock("advisory");
      newer.run(succeeds ? "COMMIT" : "ROLLBACK");
      return result;
    }
  }

  private void awaitLock(String kind) {
    String waiters =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '%s'";
    Eventually.await("one waits for " + kind, () -> tables.number(waiters.formatted(kind)) > 0);
  }
}
