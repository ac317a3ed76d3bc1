package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;

/** Volumes, forks, snapshots and restores from SQL. */
class SqlVolumesTest extends SqlFixture {
  private static final String NEW_TENANT =
      """
      SELECT pgnfs.create_volume('tenant', size => 10, files => 3);
      SELECT pgnfs.write_text('tenant', 'file', 'text');
      SELECT pgnfs.create_snapshot('tenant', 'first');
      """;

  @Test
  void volumeAppearsWithItsFilesAtTheCommitAndNotAfterARollback() {
    sql.run("BEGIN;" + NEW_TENANT + "ROLLBACK");
    assertThat(volumes()).isEqualTo("data");

    sql.run("BEGIN;" + NEW_TENANT + "COMMIT");

    assertThat(volumes()).isEqualTo("data tenant");
    assertThat(served("tenant", "file")).isEqualTo("text");
    assertThat(sql.text("SELECT pgnfs.read_text('tenant', 'file', 'first')")).isEqualTo("text");
    assertThat(storage.problems("tenant")).isEmpty();
  }

  @Test
  void droppingASnapshotSparesALaterOneOfItsName() {
    admin.create("nightly");
    sql.run("BEGIN; SELECT pgnfs.drop_snapshot('data', 'nightly')");
    admin.delete("nightly");
    admin.create("nightly");

    sql.run("COMMIT");

    assertThat(sql.text("SELECT name FROM pgnfs.snapshots('data')")).isEqualTo("nightly");
  }

  @Test
  void restoresAtOneInstantGetSnapshotsOfTheirOwn() {
    admin.create("first");
    String restore =
        "SELECT pgnfs_store.restore_point(id, 'first', '/', 0) FROM pgnfs_store.volume WHERE name = 'data'";

    try (var store = new Tables(storage.database())) {
      String backup = store.text(restore);
      assertThat(store.text(restore)).isEqualTo(backup + "-2");
    }
  }

  @Test
  void quotasBindSqlAndTheServer() {
    sql.run(NEW_TENANT);

    assertState("53100", () -> sql.run("SELECT pgnfs.write_text('tenant', 'new', '1234567')"));
    assertState("53100", () -> sql.run("SELECT pgnfs.touch('tenant', 'dir/new')"));
    sql.run("SELECT pgnfs.write_text('tenant', 'new', '123456')");
    sql.run("SELECT pgnfs.sync('tenant')");

    FileSystem fs = storage.volume("tenant");
    InodeId file = fs.lookup(Caller.ROOT, fs.root(), Name.of("new")).file().id();
    assertThatThrownBy(() -> new AsRoot(fs).write(file, 6, Bytes.utf8("7"), Stability.STABLE))
        .isInstanceOfSatisfying(
            FsException.class, e -> assertThat(e.error()).isEqualTo(FsError.NO_SPACE));
  }

  @Test
  void quotaBindsTheTransactionThatCreatesTheVolume() {
    assertState(
        "53100", () -> sql.run(NEW_TENANT + "SELECT pgnfs.write_text('tenant', 'new', '1234567')"));

    assertThat(volumes()).isEqualTo("data");
  }

  @Test
  void droppingIsUndoneByARollback() {
    sql.run(NEW_TENANT);
    sql.run("BEGIN; SELECT pgnfs.drop_volume('tenant'); ROLLBACK");
    assertThat(served("tenant", "file")).isEqualTo("text");

    sql.run("SELECT pgnfs.touch('tenant', 'last'); SELECT pgnfs.drop_volume('tenant')");
    assertThat(volumes()).isEqualTo("data");
  }

  @Test
  void nameOfADroppedVolumeIsFreeInTheSameTransaction() {
    sql.run(NEW_TENANT + "SELECT pgnfs.drop_volume('tenant');" + NEW_TENANT);
    sql.run("SELECT pgnfs.drop_volume('tenant');" + NEW_TENANT);

    assertThat(served("tenant", "file")).isEqualTo("text");
    assertThat(storage.problems("tenant")).isEmpty();
  }

  @Test
  void forkHasThePresentAndItsOriginsQuotaAndStoresNoContents() {
    TestCluster.skipOnCitus("SQL forks only a point there");
    put("file", "text");
    admin.set(Changes.policy(5L, null, null, null));
    String fork = "SELECT pgnfs.create_volume('fork', from_volume => 'data');";
    sql.run("BEGIN;" + fork + "ROLLBACK");
    assertThat(volumes()).isEqualTo("data");

    sql.run(fork);
    assertThat(sql.applied().number("SELECT count(*) FROM pgnfs_store.blob")).isEqualTo(1);
    sql.run("SELECT pgnfs.append_file('fork', 'file', 's')");

    assertState("53100", () -> sql.run("SELECT pgnfs.append_file('fork', 'file', 's')"));
    assertThat(served("fork", "file")).isEqualTo("texts");
    assertThat(contents("file")).isEqualTo("text");
    assertThat(storage.problems("fork")).isEmpty();
  }

  @Test
  void forkOfASnapshotIsWritableAtOnceAndOutlivesItsOrigin() {
    sql.run(NEW_TENANT);
    sql.run("SELECT pgnfs.write_text('tenant', 'file', 'newer')");

    sql.run(
        """
        SELECT pgnfs.create_volume('fork', size => 100, from_volume => 'tenant', as_of => 'first');
        SELECT pgnfs.append_file('fork', 'file', ' beyond ten bytes');
        SELECT pgnfs.drop_volume('tenant')""");

    assertThat(served("fork", "file")).isEqualTo("text beyond ten bytes");
    assertThat(storage.problems("fork")).isEmpty();
  }

  @Test
  void transactionCannotForkOrRestoreWhatItHasChanged() {
    call("create_snapshot", "'monday'");
    String write = "SELECT pgnfs.touch('data', 'file');";

    assertState("55000", () -> sql.run(write + "SELECT pgnfs.restore('data', 'monday')"));
    assertState(
        "55000",
        () -> sql.run(write + "SELECT pgnfs.create_volume('fork', from_volume => 'data')"));
  }

  @Test
  void snapshotIsDroppedOnlyByTheCommit() {
    call("create_snapshot", "'monday'");
    sql.run("BEGIN; SELECT pgnfs.drop_snapshot('data', 'monday'); ROLLBACK");
    assertThat(snapshots()).isEqualTo("monday");

    call("drop_snapshot", "'monday'");
    assertThat(snapshots()).isNull();
  }

  @Test
  void restoreIsUndoneByARollbackOrByTheSnapshotThatItNames() {
    call("write_text", "'file', 'old'");
    call("create_snapshot", "'monday'");
    call("write_text", "'file', 'new'");
    sql.run("BEGIN; SELECT pgnfs.restore('data', 'monday'); ROLLBACK");
    assertThat(served("data", "file")).isEqualTo("new");
    assertThat(snapshots()).isEqualTo("monday");

    String backup = sql.text("SELECT pgnfs.restore('data', 'monday')");
    assertThat(served("data", "file")).isEqualTo("old");

    call("restore", "'%s', 'file'".formatted(backup));
    assertThat(served("data", "file")).isEqualTo("new");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void transactionCanWriteAfterItsRestore() {
    call("write_text", "'dir/file', 'old'");
    call("create_snapshot", "'monday'");
    call("remove", "'dir', recursive => true");

    sql.run(
        """
        SELECT pgnfs.restore('data', 'monday');
        SELECT pgnfs.append_file('data', 'dir/file', 'er');
        SELECT pgnfs.rename('data', 'dir/file', 'file')""");

    assertThat(served("data", "file")).isEqualTo("older");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void restoreGivesUpOnAnOpenWriter() {
    call("create_snapshot", "'monday'");
    try (var other = new Tables(storage.database())) {
      other.run("BEGIN; SELECT pgnfs.touch('data', 'file')");

      assertState("55P03", () -> call("restore", "'monday'"));
    }
  }

  private String served(String volume, String name) {
    sql.run("SELECT pgnfs.sync('%s')".formatted(volume));
    FileSystem fs = storage.volume(volume);
    InodeId file = fs.lookup(Caller.ROOT, fs.root(), Name.of(name)).file().id();
    return new AsRoot(fs).read(file, 0).toString();
  }

  private String volumes() {
    return sql.text("SELECT string_agg(volume, ' ' ORDER BY volume) FROM pgnfs.volumes()");
  }

  private String snapshots() {
    return sql.text("SELECT string_agg(name, ' ') FROM pgnfs.snapshots('data')");
  }
}
