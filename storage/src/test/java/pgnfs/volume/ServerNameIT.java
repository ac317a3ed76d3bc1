package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.NewVolume;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.Unavailable;
import pgnfs.fs.VolumeName;
import pgnfs.leader.ServerRow;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;
import pgnfs.testing.Tables;
import pgnfs.testing.TestSettings;
import pgnfs.testing.TestStorage;

@Timeout(120)
class ServerNameIT {
  private final TestStorage storage = TestStorage.start();
  private final Database database = Database.open(storage.database().address(), 2);

  @AfterEach
  void close() {
    database.close();
    storage.close();
  }

  @Test
  void secondProcessWaitsUntilTheFirstStops() {
    new AsRoot(storage.data()).create("file");
    var holder = new CompletableFuture<String>();

    var second =
        Eventually.inThread(
            () -> ActiveStorage.await(database, TestStorage.DEFAULTS, holder::complete));

    assertThat(holder.join()).contains("process " + ProcessHandle.current().pid());
    assertThat(second).isNotDone();
    storage.active().close();
    try (ActiveStorage successor = second.join()) {
      assertThat(successor.handleKey()).isEqualTo(storage.handleKey());
      assertThat(new AsRoot(successor.volumes().list().get(0)).names()).containsExactly("file");
    }
  }

  @Test
  void processThatFellSilentWithinABeatIsReplaced() throws Exception {
    try (var relay = new Relay(storage.database()::port);
        var relayed = Database.open(storage.database().addressThrough(relay), 2);
        var silent = new ServerRow(relayed, "other");
        var standby = new ServerRow(database, "other")) {
      assertThat(silent.take(silent.look(), "silent")).isTrue();
      relay.loseEndOf("beat = beat + 1");
      // It gives up on the connection, of which PostgreSQL hears nothing.
      assertThatThrownBy(silent::beat).isInstanceOf(DatabaseException.class);

      assertThat(standby.take(standby.look(), "standby")).isTrue();
    }
  }

  @Test
  void replacedProcessCannotCommitEvenWithinItsLease() {
    var root = new AsRoot(storage.data());
    root.create("file");
    try (var tables = new Tables(storage.database())) {
      tables.run(
          "UPDATE server SET token = 1; SELECT claim_volume(id, server, 1, 1) FROM all_volumes()");

      assertThatThrownBy(() -> root.create("late")).isInstanceOf(Unavailable.class);
      assertThat(tables.applied().number("SELECT count(*) FROM entry")).isEqualTo(1);
    }
  }

  @Test
  void serversWithOtherNamesRunSideBySideOnTheirOwnVolumes() throws InterruptedException {
    storage.catalog().create(new VolumeName("theirs"), NewVolume.openToAll("other"));
    var settings = new TestSettings().withServerName("other").withWriteBufferBytes(0).build();

    try (var other = ActiveStorage.await(database, settings, holder -> {})) {
      assertThat(other.volumes().list())
          .extracting(fs -> fs.name().value())
          .containsExactly("theirs");
      assertThat(other.volumes().find(storage.data().id())).isEmpty();
      assertThat(storage.volumes().find(new VolumeName("theirs"))).isEmpty();
    }
  }

  @Test
  void movedVolumeKeepsItsFilesAndIsNoLongerAnsweredForByItsOldServer()
      throws InterruptedException {
    var before = new AsRoot(storage.data());
    InodeId file = before.create("file");
    before.write(file, 0, Bytes.utf8("old"), Stability.STABLE);
    var kept = new AsRoot(storage.createVolume("kept"));
    var settings = new TestSettings().withServerName("other").withWriteBufferBytes(0).build();
    try (var other = ActiveStorage.await(database, settings, holder -> {});
        var tables = new Tables(storage.database())) {
      String blobs = tables.text("SELECT string_agg(concat(id, ctid), '') FROM blob");
      storage.admin("data").set(Changes.server("other"));
      assertThat(tables.text("SELECT string_agg(concat(id, ctid), '') FROM blob")).isEqualTo(blobs);
      var after = new AsRoot(other.volumes().find(before.fs().id()).orElseThrow());
      assertThat(after.read(file, 0)).isEqualTo(Bytes.utf8("old"));
      after.write(file, 0, Bytes.utf8("new"), Stability.STABLE);
      AsRoot.assertRefused(FsError.STALE, () -> before.read(file, 0));
      AsRoot.assertRefused(FsError.STALE, () -> before.create("late"));
      kept.create("file");

      storage.admin("data").set(Changes.server("default"));
      assertThat(new AsRoot(storage.data()).read(file, 0)).isEqualTo(Bytes.utf8("new"));
    }
  }

  @Test
  void volumeIsNotMovedToAServerThatNeverRan() {
    assertThatThrownBy(() -> storage.admin("data").set(Changes.server("typo")))
        .hasMessageStartingWith("No server named typo has run");
    new AsRoot(storage.data()).create("file");
  }

  @Test
  void schemaIsNotUpgradedUnderAServer() {
    try (var tables = new Tables(storage.database())) {
      tables.run("DELETE FROM schema_history WHERE version::integer > 9");
    }
    assertThatThrownBy(() -> Database.open(storage.database().address(), 2))
        .hasMessageContaining(
            "while an older pgnfs serves: stop process " + ProcessHandle.current().pid())
        .isInstanceOfSatisfying(UserError.class, e -> assertThat(e.isOutage()).isTrue());
  }

  @Test
  void standbyGivesUpOnceTheSchemaIsNewerThanItself() {
    var holder = new CompletableFuture<String>();
    var second =
        Eventually.inThread(
            () -> ActiveStorage.await(database, TestStorage.DEFAULTS, holder::complete));
    holder.join();
    try (var tables = new Tables(storage.database())) {
      tables.run("UPDATE schema_history SET version = '1000' WHERE version = '9'");
    }
    assertThatThrownBy(second::join).hasMessageContaining("newer than this pgnfs");
  }
}
