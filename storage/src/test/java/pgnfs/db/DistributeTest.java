package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestSettings;
import pgnfs.testing.TestStorage;
import pgnfs.volume.ActiveStorage;
import pgnfs.write.Durability;

/** Distributing a database's tables, and each reason to refuse that. */
@Timeout(120)
class DistributeTest {
  private static final Bytes CONTENTS = AsRoot.noise(1, 300_000);

  private final TestDatabase database = TestDatabase.createEmpty();

  @AfterEach
  void close() {
    database.close();
  }

  private Citus.Layout distribute(int shards) {
    try (Database pool = Database.open(database.address(), 1)) {
      return Citus.distribute(pool, shards);
    }
  }

  private TestStorage serve() {
    return TestStorage.start(database, database.address(), settings -> settings);
  }

  @Test
  void databaseWithoutCitusIsRefused() {
    database.administerWithin("DROP EXTENSION IF EXISTS citus");

    assertThatThrownBy(() -> distribute(2)).hasMessageContaining("has no Citus");
  }

  @Test
  void clusterWithoutWorkersIsRefused() {
    TestCluster.require();
    database.administerWithin(
        "SELECT citus_remove_node(nodename, nodeport) FROM pg_dist_node WHERE groupid <> 0");

    assertThatThrownBy(() -> distribute(2)).hasMessageContaining("has no workers");
  }

  @Test
  void workerIsRefused() {
    TestCluster.require();

    assertThatThrownBy(() -> Database.open(TestCluster.onAWorker(database), 1))
        .hasMessageEndingWith("is a worker of Citus: connect to the coordinator.");
  }

  @Test
  void filesSnapshotsAndHandlesSurviveOnceTheirServerHasStopped() {
    TestCluster.require();
    try (TestStorage before = serve()) {
      var root = new AsRoot(before.data());
      InodeId file = root.create("file");
      root.write(file, 0, Bytes.utf8("old"), Stability.STABLE);
      before.admin("data").create("monday");
      root.write(file, 0, CONTENTS, Stability.STABLE);
      assertThatThrownBy(() -> distribute(3))
          .hasMessageStartingWith(
              "The tables cannot be distributed while pgnfs serves: stop process");
      before.active().close();

      assertThat(distribute(3))
          .extracting(Citus.Layout::isNew, Citus.Layout::shards, Citus.Layout::workers)
          .containsExactly(true, 3, 2);

      assertThatThrownBy(before::restart).hasMessageEndingWith("start it again.");
      try (TestStorage after = serve();
          var tables = new Tables(database)) {
        assertThat(after.handleKey()).isEqualTo(before.handleKey());
        assertThat(new AsRoot(after.data()).readAll(file)).isEqualTo(CONTENTS);
        new AsRoot(after.data()).create("new");
        assertThat(tables.text("SELECT * FROM pgnfs.read_lines('data', 'file', 'monday')"))
            .isEqualTo("old");
        assertThat(after.problems("data")).isEmpty();
        assertThat(tables.number("SELECT pg_relation_size('blob')"))
            .as("the coordinator's copy")
            .isZero();
      }
    }
  }

  @Test
  void failureChangesNothingAndASecondSuccessNeither() {
    TestCluster.require();
    Database.open(database.address(), 1).close();
    try (var tables = new Tables(database)) {
      // Citus cannot keep a key that lacks the volume.
      tables.run("CREATE UNIQUE INDEX obstacle ON xattr (name)");
      assertThatThrownBy(() -> distribute(2)).isInstanceOf(UserError.class);
      assertThat(tables.number("SELECT count(*) FROM pg_dist_partition")).isZero();
      tables.run("DROP INDEX obstacle");
    }

    assertThat(distribute(2).isNew()).isTrue();
    assertThat(distribute(5))
        .extracting(Citus.Layout::isNew, Citus.Layout::shards)
        .containsExactly(false, 2);
  }

  @Test
  void administratorMayDoItAndLeavesTheApplicationsFunctionsAlone() {
    TestCluster.require();
    Database.open(database.address(), 1).close();
    database.administerWithin(
        "SET citus.enable_ddl_propagation = off",
        "CREATE FUNCTION pgnfs.own() RETURNS text LANGUAGE sql AS $$ SELECT current_setting('jit') $$");

    try (Database pool = Database.open(database.administratorsAddress(), 1)) {
      Citus.distribute(pool, 2);
    }

    try (TestStorage storage = serve();
        var tables = new Tables(database)) {
      new AsRoot(storage.data()).create("file");
      assertThat(tables.text("SELECT name FROM pgnfs.list('data', '/')")).isEqualTo("file");
      assertThat(tables.text("SELECT proconfig FROM pg_proc WHERE proname = 'own'")).isNull();
    }
  }

  @Test
  void relaxedDurabilityIsRefusedAfterwards() {
    TestCluster.require();
    distribute(2);

    try (Database pool = Database.open(database.address(), 1)) {
      var relaxed = new TestSettings().withDurability(Durability.RELAXED).build();
      assertThatThrownBy(() -> ActiveStorage.await(pool, relaxed, holder -> {}))
          .isInstanceOf(UserError.class)
          .hasMessageEndingWith("only --durability strict is offered.");
    }
  }
}
