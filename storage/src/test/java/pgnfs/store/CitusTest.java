package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import pgnfs.base.Bytes;
import pgnfs.db.Citus;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;

/** What can go wrong only when the tables are on several servers. */
class CitusTest extends SqlFixture {
  @BeforeAll
  static void requireCluster() {
    TestCluster.require();
  }

  private String workerOf(String volume) {
    return Citus.distribute(storage.pool(), TestCluster.SHARDS).placements().stream()
        .filter(place -> place.volume().equals(volume))
        .findFirst()
        .orElseThrow()
        .worker();
  }

  /** Returns the name of a new volume that is on another worker than "data". */
  private String createElsewhere() {
    for (int i = 0; ; i++) {
      String name = storage.createVolume("other" + i).name().value();
      if (!workerOf(name).equals(workerOf("data"))) {
        return name;
      }
    }
  }

  @Test
  void rowsWithTheSamePlacesInAnotherShardAreLeftAlone() {
    String other = createElsewhere();
    for (String volume : new String[] {"data", other}) {
      sql.run("SELECT pgnfs.write_file('%s', 'file', 'old')".formatted(volume));
      storage.admin(volume).create("monday");
      sql.run("SELECT pgnfs.write_file('%s', 'file', 'new')".formatted(volume));
    }

    storage.admin(other).delete("monday");
    storage.cleanup().reclaim();
    storage.catalog().delete(new VolumeName(other));
    storage.cleanup().reclaim();

    assertThat(sql.text("SELECT * FROM pgnfs.read_lines('data', 'file', 'monday')"))
        .isEqualTo("old");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void transactionOnTwoWorkersAndTheCoordinatorCommitsWhollyOrNotAtAll() {
    String other = createElsewhere();
    sql.run("CREATE TABLE upload (path text)");
    String writes =
        "BEGIN; INSERT INTO upload VALUES ('file'); SELECT pgnfs.write_file('data', 'file', 'text'), pgnfs.write_file('%s', 'file', 'text')"
            .formatted(other);
    String count =
        "SELECT (SELECT count(*) FROM upload) + count(*) FROM pgnfs.files WHERE type = 'file'";

    for (String full : new String[] {"data", other}) {
      sql.run(writes);
      storage.admin(full).set(Changes.policy(1L, null, null, null));
      assertThat(sql.failureOf("COMMIT")).isEqualTo("53100");
      assertThat(sql.number(count)).isZero();
      storage.admin(full).set(Changes.policy(0L, null, null, null));
    }
    sql.run(writes + "; COMMIT");
    assertThat(sql.number(count)).isEqualTo(3);
  }

  /**
   * Otherwise a crash between the two commits would keep the file and lose the application's row.
   */
  @Test
  void writeToOneWorkerIsPreparedBeforeTheCoordinatorCommits() throws SQLException {
    try (Connection connection = storage.database().address().connect();
        Statement statement = connection.createStatement()) {
      statement.execute(
          "SET citus.log_remote_commands = on; SET citus.grep_remote_commands = 'PREPARE TRANSACTION%'");
      statement.execute("BEGIN; SELECT pgnfs.create_snapshot('data', 'monday'); COMMIT");

      assertThat((Throwable) statement.getWarnings()).hasMessageContaining("PREPARE TRANSACTION");
    }
  }

  @Test
  void readerSeesOneStateOfAFileThatIsBeingReplaced() {
    call("write_file", "'file', 'a'");
    CompletableFuture<Boolean> writer =
        Eventually.inThread(
            () -> {
              try (var other = new Tables(storage.database())) {
                IntStream.range(0, 100)
                    .forEach(
                        n ->
                            other.run(
                                "SELECT pgnfs.write_file('data', 'file', '%s')"
                                    .formatted(n % 2 == 0 ? "bbb" : "a")));
              }
              return true;
            });

    while (!writer.isDone()) {
      assertThat(sql.text("SELECT encode(pgnfs.read_file('data', 'file'), 'escape')"))
          .isIn("a", "bbb");
    }
    writer.join();
  }

  @Test
  void instantIsReadInTheCallersTimeZone() {
    admin.set(Changes.retention(Duration.ofHours(1), null));
    put("file", "text");
    sql.run("SET TIME ZONE 'Asia/Tokyo'");

    assertThat(sql.number("SELECT size FROM pgnfs.stat('data', 'file', '@' || localtimestamp)"))
        .isEqualTo(4);
  }

  @Test
  void listenerOnTheCoordinatorHearsOfTheServersCommit() throws SQLException {
    admin.set(Changes.retention(null, Duration.ofDays(1)));
    try (Connection listener = storage.database().address().connect()) {
      new Sql(listener).execute("LISTEN pgnfs_changes");

      root.create("file");

      assertThat(listener.unwrap(PGConnection.class).getNotifications(30_000))
          .extracting(PGNotification::getParameter)
          .containsExactly("data");
    }
  }

  @Test
  void commitRunsOnTheWorkerAndWaitsForItsDiskWhateverItsDefault() {
    String name = storage.database().name();
    storage
        .database()
        .administerWithin(
            "SELECT run_command_on_workers('SET citus.enable_ddl_propagation = off; ALTER DATABASE %s SET synchronous_commit = off')"
                .formatted(name));
    storage.pool().discardConnections();
    try (var tables = new Tables(storage.database())) {
      assertThat(
              tables.text(
                  "SELECT min(result) FROM run_command_on_workers('SHOW synchronous_commit')"))
          .isEqualTo("off");
      tables.onEachCommit(
          """
          ASSERT NEW.origin <> 'w' OR (current_setting('synchronous_commit') = 'on'
                                       AND current_query() LIKE '%commit_changes_on_worker%')""");
    }

    put("file", "text");

    assertThat(contents("file")).isEqualTo("text");
  }

  @Test
  void sqlWriterThatLosesItsPlaceInTheLogTakesTheNext() {
    root.create("first");
    try (var tables = new Tables(storage.database())) {
      String waiting =
          "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = ";
      tables.onEachCommit(
          "WHILE NEW.origin = 'w' AND (%s 'transactionid') = 0 LOOP PERFORM pg_sleep(0.01), pg_stat_clear_snapshot(); END LOOP"
              .formatted(waiting));
      CompletableFuture<InodeId> created = Eventually.inThread(() -> root.create("second"));
      Eventually.await("the server has the place", () -> tables.total(waiting + "'PgSleep'") > 0);

      call("write_file", "'third', 'text'");
      created.join();
    }

    assertThat(root.names()).containsExactlyInAnyOrder("first", "second", "third");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void longWaitForAWorkerIsNotTakenForASilentConnection() {
    InodeId file = root.create("file");
    long verifier = root.fs().commit(file).verifier();
    try (var tables = new Tables(storage.database())) {
      tables.onEachCommit("PERFORM pg_sleep(13) WHERE NEW.origin = 'w'");
    }

    root.chmod(file, 0600);

    assertThat(root.fs().commit(file).verifier()).isEqualTo(verifier);
  }

  @Test
  void commitThatIsCancelledTooLateIsNotAppliedTwice() {
    root.create("first");
    try (var tables = new Tables(storage.database())) {
      tables.onEachCommit(
          """
          BEGIN
            PERFORM pg_sleep(60) WHERE NEW.origin = 'w';
          EXCEPTION WHEN query_canceled THEN
            NULL;
          END""");
      CompletableFuture<InodeId> created = Eventually.inThread(() -> root.create("second"));
      String here = " FROM pg_stat_activity WHERE datname = current_database() AND ";
      Eventually.await(
          "it stalls", () -> tables.total("SELECT count(*)" + here + "wait_event = 'PgSleep'") > 0);

      tables.run(
          "SELECT pg_cancel_backend(pid)"
              + here
              + "state = 'active' AND query LIKE 'SELECT commit_changes%'");

      assertThat(created.join()).isEqualTo(at("second").id());
    }
  }

  @Test
  void volumeWaitsForItsWorkerWhileThatOfAnotherIsClaimedAndChanged() {
    List<String> volumes = List.of("data", createElsewhere());
    for (String name : volumes) {
      String worker = workerOf(name);
      var waiting = new AsRoot(storage.volumes().find(new VolumeName(name)).orElseThrow());
      var other =
          new AsRoot(
              storage
                  .volumes()
                  .find(new VolumeName(volumes.get(1 - volumes.indexOf(name))))
                  .orElseThrow());
      TestCluster.setOpen(storage.database(), worker, false);
      CompletableFuture<InodeId> created = Eventually.inThread(() -> waiting.create("late"));

      try (var tables = new Tables(storage.database())) {
        tables.run(
            "SELECT append_log(%d, 'r', 1)"
                .formatted(other.fs().id().value())); // Asks for a claim.
      }
      other.create("meanwhile");
      assertThat(created).isNotDone();
      TestCluster.setOpen(storage.database(), worker, true);

      created.join();
      assertThat(waiting.names()).containsOnlyOnce("late");
    }
  }

  /** Citus reports that as an internal error. */
  @Test
  void workerThatIsLostWhileItPreparesMakesClientsWait() {
    try (var tables = new Tables(storage.database())) {
      tables.run(
          "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END'");
      tables.run("SET citus.enable_unsafe_triggers = on");
      tables.run(
          "CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON log INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall()");
      String stalled =
          " FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
      var log = new VolumeLog(storage.pool(), root.fs().id(), InstantSource.system());
      long token = tables.number("SELECT token FROM server");
      var claim = Eventually.inThread(() -> log.fence("default", token));
      Eventually.await("it stalls", () -> tables.total("SELECT count(*)" + stalled) > 0);

      tables.total("SELECT count(pg_terminate_backend(pid))" + stalled);

      assertThatThrownBy(claim::join)
          .cause()
          .isInstanceOfSatisfying(
              DatabaseException.class,
              e -> assertThat(e.kind()).isEqualTo(DatabaseException.Kind.DISCONNECTED));
    }
  }

  @Test
  void sqlWriterWaitsForTheCoordinatorsDiskWhateverItsSetting() {
    sql.run("SET synchronous_commit = off; BEGIN; SELECT pgnfs.write_file('data', 'file', 'text')");
    sql.run("SET CONSTRAINTS ALL IMMEDIATE"); // Does what the commit would.

    assertThat(sql.text("SHOW synchronous_commit")).isEqualTo("on");
    sql.run("COMMIT");
    assertThat(sql.text("SHOW synchronous_commit")).isEqualTo("off");
  }

  @Test
  void volumeIsServedOnWhenItsShardHasMoved() {
    String target = workerOf(createElsewhere());
    InodeId file = put("file", "old");
    admin.create("monday");

    storage
        .database()
        .administerWithin(
            """
        SELECT citus_move_shard_placement(shardid, nodename, nodeport, '%s', %s, 'block_writes')
          FROM pg_dist_shard_placement
         WHERE shardid = get_shard_id_for_distribution_column('pgnfs_store.log', %d::bigint)"""
                .formatted(
                    target.substring(0, target.lastIndexOf(':')),
                    target.substring(target.lastIndexOf(':') + 1),
                    root.fs().id().value()));
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);

    assertThat(workerOf("data")).isEqualTo(target);
    assertThat(sql.text("SELECT * FROM pgnfs.read_lines('data', 'file')")).isEqualTo("new");
    assertThat(sql.text("SELECT * FROM pgnfs.read_lines('data', 'file', 'monday')"))
        .isEqualTo("old");
    assertThat(new AsRoot(storage.data()).names()).containsExactly("file");
    assertThat(storage.problems("data")).isEmpty();
  }
}
