package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.Name;
import pgnfs.maintenance.Checker;
import pgnfs.maintenance.Cleanup;
import pgnfs.model.Inode;
import pgnfs.store.Pin;
import pgnfs.testing.TestCluster;

/** Export and check through sessions that cannot write, beside others that go on writing. */
class ReadOnlyIT extends TransferFixture {
  private static final InstantSource CLOCK = InstantSource.system();

  private DatabaseAddress address;
  @AutoClose private Database readOnly;

  @BeforeEach
  void fill() throws IOException {
    String url = storage.database().url();
    address =
        DatabaseAddress.parse(
            url
                + (url.contains("?") ? "&" : "?")
                + "application_name=reader&options=-cdefault_transaction_read_only%3Don");
    readOnly = Database.open(address, 2);
    sh("mkdir in; echo bad >in/a; echo fine >in/b");
    importFrom("in");
  }

  private void export(String target, String snapshot) {
    new Transfer(readOnly, DATA, TreePath.TOP, new Report(problems::add))
        .exportTo(place(target), snapshot, true);
  }

  private void removeAndReclaim() {
    tables.run("SELECT pgnfs.remove('data', '/a'), pgnfs.remove('data', '/b')");
    tables.run("SELECT pgnfs.sync('data')");
    new Cleanup(database, CLOCK).run();
  }

  private void endTransaction() {
    assertThat(
            tables.number(
                """
                SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity
                 WHERE datname = current_database() AND application_name = 'reader'
                   AND state = 'idle in transaction'"""))
        .isOne();
  }

  private static boolean shows(Pin pin, String name) {
    return !pin.tree().entry(Inode.ROOT, Name.of(name)).value().isEmpty();
  }

  @Test
  void exportGivesThePresentOrASnapshot() throws IOException {
    new VolumeAdmin(database, DATA, CLOCK).create("before");
    tables.run("SELECT pgnfs.write_file('data', '/b', 'new')");
    export("now", null);
    export("before", "before");
    assertSameTree("before", "in");
    assertThat(sh("cat now/a now/b")).isEqualTo("bad\nnew");
    assertThatThrownBy(() -> export("out", "never")).hasMessageContaining("no snapshot");
  }

  @Test
  void exportWorksWhereTheDiskHasNoRoomForAPin() throws IOException {
    TestCluster.skipOnCitus("a distributed table takes no trigger");
    tables.run(
        """
        CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON snapshot EXECUTE FUNCTION no_room()""");
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void checkFindsDamageAndNothingElse() {
    List<String> damaged = new ArrayList<>();
    String flip =
        "UPDATE blob SET checksum = set_byte(checksum, 0, 255 - get_byte(checksum, 0)) WHERE length = 4";
    tables.run(flip);
    Checker.Summary summary =
        new Checker(readOnly, CLOCK).check(DATA, true, problem -> damaged.add(problem.path()));
    tables.run(flip);
    assertThat(summary).isEqualTo(new Checker.Summary(3, 2, 1));
    assertThat(damaged).containsExactly("/a");
  }

  @Test
  void filesThatAreReclaimedMeanwhileAreStillExported() throws IOException {
    TestCluster.skipOnCitus("a worker need not keep one view for a whole transaction");
    var report = new Report(problems::add);
    try (Pin pin = Pin.take(readOnly, DATA, null, CLOCK);
        var sink = new DirectorySink(place("out").bytes(), report, true)) {
      removeAndReclaim();
      assertThat(tables.number("SELECT count(*) FROM blob")).isZero();
      new VolumeSource(pin, TreePath.TOP, report).copy(sink);
      sink.finish();
    }
    assertThat(problems).isEmpty();
    assertSameTree("out", "in");
  }

  @Test
  void readingOutlivesItsTransactionOnlyWhileThePointIsKept() {
    new VolumeAdmin(database, DATA, CLOCK).create("kept");
    tables.run("SELECT pgnfs.write_file('data', '/c', 'new')");
    try (Pin present = Pin.take(readOnly, DATA, null, CLOCK)) {
      endTransaction();
      assertThat(shows(present, "c")).isTrue();
      tables.run("SELECT pgnfs.remove('data', '/c')");
      endTransaction();
      assertThatThrownBy(() -> shows(present, "c")).hasMessageContaining("hot_standby_feedback");
    }
    try (Pin snapshot = Pin.take(readOnly, DATA, "kept", CLOCK)) {
      removeAndReclaim();
      endTransaction();
      assertThat(shows(snapshot, "a")).isTrue();
      snapshot.requireHeld();
    }
  }

  @Test
  void changeAndUpgradeAreRefusedWithTheSettingAsTheCause() {
    assertThatThrownBy(() -> new VolumeAdmin(readOnly, DATA, CLOCK).create("refused"))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("is read-only by default_transaction_read_only")
        .hasMessageNotContaining("primary");

    tables.run(
        "UPDATE schema_history SET success = version::numeric <= 9 WHERE version IS NOT NULL");
    assertThatThrownBy(() -> Database.open(address, 1).close())
        .hasMessageContainingAll("is read-only", "cannot be upgraded from version 9");
    tables.run("UPDATE schema_history SET success = true");
  }
}
