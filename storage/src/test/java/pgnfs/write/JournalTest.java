package pgnfs.write;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.testing.AsRoot.assertRefused;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/**
 * The journal's contract. The tail here is applied only when it is long, or a test asks for that.
 */
@Timeout(120)
class JournalTest {
  private static final int LIMIT = 32;
  private static final int MIB = 1 << 20;

  private final MeterRegistry meters = new SimpleMeterRegistry();

  @AutoClose
  private final TestStorage storage =
      TestStorage.start(
          settings ->
              settings
                  .withMeters(meters)
                  .withMaintenance(MaintenanceSettings.OFF)
                  .withJournal(new Journal.Limits(LIMIT, Duration.ofDays(1))));

  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();
  private final Tables application = storage.connect();

  @BeforeEach
  void requireAJournal() {
    TestCluster.skipOnCitus("every commit there is direct");
  }

  @Test
  void changeIsAnsweredBeforeItsRowsAreInTheirTables() {
    put("file", "text");

    assertThat(count("journal")).isEqualTo(2);
    assertThat(count("entry")).isZero();
    assertThat(read("file")).isEqualTo("text");
    assertThat(meters.get("pgnfs.journal.tail.length").gauge().value()).isEqualTo(2);
    assertThat(meters.get("pgnfs.journal.tail.age").gauge().value()).isPositive();
  }

  @Test
  void batchWritesABusyDirectoryOnceAndAShortLivedFileNever() {
    for (int i = 0; i < 5; i++) {
      put("brief", "text");
      remove("brief");
    }

    tables.run("BEGIN; SELECT apply_journal(id) FROM volume");

    String written =
        "SELECT string_agg(concat(relname, n_tup_ins + n_tup_upd), ' ' ORDER BY relname) FROM pg_stat_xact_user_tables WHERE relname IN ('inode', 'entry', 'extent')";
    assertThat(tables.text(written)).isEqualTo("entry0 extent0 inode1");
  }

  @Test
  void serverAppliesTheTailOnceItIsHalfFullAndWhenItStops() {
    IntStream.range(0, LIMIT / 2).forEach(i -> root.create("f" + i));
    storage.awaitNoTail();
    root.create("last");

    storage.active().close();

    assertThat(count("entry")).isEqualTo(LIMIT / 2 + 1);
  }

  @Test
  void tailThatCannotBeAppliedStaysReadableAndStopsGrowingAndLosesNothing() {
    tables.run("ALTER TABLE entry ADD CONSTRAINT obstacle CHECK (name <> 'f0')");
    IntStream.range(0, LIMIT).forEach(i -> root.create("f" + i));

    assertRefused(FsError.IO, () -> root.create("refused"));
    storage.crashAndRestart();

    assertThat(new AsRoot(storage.data()).names()).hasSize(LIMIT);
    assertThat(storage.problems("data")).isEmpty();
    storage.admin("data").create("taken");
    storage.admin("data").delete("taken");
    assertThat(count("journal")).isEqualTo(LIMIT);
    tables.run("ALTER TABLE entry DROP CONSTRAINT obstacle");
    new AsRoot(storage.data()).create("accepted");
    assertThat(tables.applied().number("SELECT count(*) FROM entry")).isEqualTo(LIMIT + 1);
  }

  @Test
  void checkNamesARecordWhoseBlobIsMissing() {
    InodeId file = root.create("file");
    tables.applied();
    root.write(file, 0, Bytes.utf8("text"), Stability.STABLE);
    tables.run("DELETE FROM blob; ALTER TABLE extent ADD CONSTRAINT obstacle CHECK (false)");

    assertThat(storage.problems("data"))
        .containsExactly("/file: the journal's extent at 0 has no blob, or one that is too short");
  }

  @Test
  void snapshotsAndInstantsWithinTheTailAreTheSameOnceItIsApplied() {
    InodeId file = put("file", "one");
    storage.admin("data").create("first");
    root.write(file, 0, Bytes.utf8("two"), Stability.STABLE);
    storage.admin("data").set(Changes.retention(Duration.ofDays(1), null));
    root.write(file, 0, Bytes.utf8("six"), Stability.STABLE);
    String instant = "@" + tables.text("SELECT clock_timestamp()");
    root.write(file, 0, Bytes.utf8("ten"), Stability.STABLE);
    remove("file");
    String past =
        "SELECT string_agg(encode(pgnfs.read_file('data', 'file', as_of => p), 'escape'), ' ') FROM unnest(ARRAY['first', '%s']) p"
            .formatted(instant);

    assertThat(count("journal")).isEqualTo(6);
    assertThat(application.text(past)).isEqualTo("one six");
    assertThat(tables.applied().text(past)).isEqualTo("one six");
  }

  @Test
  void historyOfASnapshotThatWasDeletedWithinTheTailIsFreed() {
    InodeId file = put("file", "old");
    storage.admin("data").create("brief");
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);
    storage.admin("data").create("later");
    storage.admin("data").delete("brief");
    tables.run("SELECT expire_history(id) FROM volume");

    storage.cleanup().reclaim();

    assertThat(count("extent_history") + count("inode_history")).isZero();
    assertThat(count("blob")).isOne();
  }

  @Test
  void tailDoesNotKeepOlderHistoryFromExpiring() {
    InodeId file = put("file", "old");
    storage.admin("data").create("older");
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);
    tables.applied();
    storage.admin("data").delete("older");
    root.create("journaled");
    tables.run(
        "INSERT INTO expiry SELECT volume_id, -latest(), position, position + 9 FROM journal");

    tables.run("SELECT expire_history(id) FROM volume");

    assertThat(count("extent_history")).isZero();
  }

  @Test
  void snapshotThatIsDeletedBeforeTheBatchTakesNoRoomInHistory() {
    InodeId file = put("file", "old");
    tables.applied();
    storage.admin("data").create("brief");
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);
    storage.admin("data").delete("brief");

    assertThat(tables.applied().number("SELECT count(*) FROM extent_history")).isZero();
  }

  @Test
  void truncationOfMuchIsDirect() {
    InodeId file = root.create("large");
    for (int i = 0; i < 9; i++) {
      root.write(file, (long) i * MIB, AsRoot.noise(i, MIB), Stability.STABLE);
    }

    root.fs().setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(0));

    assertThat(count("journal") + count("extent")).isZero();
  }

  @Test
  void changeThatWouldMakeACountNegativeFailsAloneAndIsNotJournaled() {
    InodeId file = put("file", "text");
    tables.applied().run("UPDATE inode SET used = 1 WHERE id = " + file.number());
    storage.active().dropCaches();

    assertRefused(
        FsError.IO,
        () -> root.fs().setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(1)));

    root.create("other");
    assertThat(tables.applied().number("SELECT count(*) FROM entry")).isEqualTo(2);
  }

  @Test
  void feedShowsTheTailAndEachChangeOnce() {
    storage.admin("data").set(Changes.retention(null, Duration.ofDays(1)));
    root.create("applied");
    tables.applied();
    root.create("journaled");
    String feed = "SELECT string_agg(cursor || path, ' ') FROM pgnfs.changes('data')";

    assertThat(application.text(feed)).isEqualTo("1/applied 2/journaled");
    assertThat(tables.applied().text(feed)).isEqualTo("1/applied 2/journaled");
  }

  @Test
  void sqlWriterLosesNoUpdate() {
    assertThat(appendBySqlAfterNfs()).isEqualTo("nfs nfs sql");
  }

  @Test
  void sqlWriterThatDoesNotDrainIsCaught() {
    tables.run(
        "CREATE OR REPLACE FUNCTION suspend_journal(v bigint) RETURNS void LANGUAGE sql AS ''");

    assertThat(appendBySqlAfterNfs()).isNotEqualTo("nfs nfs sql");
  }

  @Test
  void sqlWriterLeavesTheTailToTheServerAndCommitsAreThenDirect() {
    root.create("first");
    var opened =
        Eventually.inThread(
            () -> application.failureOf("BEGIN; SELECT pgnfs.write_file('data', 'sql', 'text')"));
    awaitSleeper();

    root.create("second");

    assertThat(opened.join()).isEqualTo("none");
    root.create("third");
    assertThat(count("journal")).isZero();
    assertThat(count("entry")).isEqualTo(3);
  }

  @Test
  void writerThatRolledBackToASavepointDrainsAgain() {
    application.run("BEGIN; SAVEPOINT s; SELECT pgnfs.make_directory('data', 'd'); ROLLBACK TO s");
    put("file", "nfs");
    assertThat(count("journal")).isPositive();

    application.run("SELECT pgnfs.append_file('data', 'file', ' sql'); COMMIT");

    assertThat(read("file")).isEqualTo("nfs sql");
  }

  @ParameterizedTest
  @ValueSource(strings = {"REPEATABLE READ", "SERIALIZABLE"})
  void writerWithASnapshotMayFailOnATailAndItsRetrySucceeds(String level) {
    InodeId file = put("file", "nfs");
    String write =
        "BEGIN ISOLATION LEVEL %s; SELECT pgnfs.append_file('data', 'file', ' sql'); COMMIT"
            .formatted(level);
    var first = Eventually.inThread(() -> application.failureOf(write));
    awaitSleeper();
    root.chmod(file, 0600);
    assertThat(first.join()).isEqualTo("40001");
    application.run("ROLLBACK");

    application.run(write);

    assertThat(read("file")).isEqualTo("nfs sql");
  }

  @Test
  void writerThatCannotSeeARecordFailsBeforeItLocksAnyRow() {
    InodeId file = put("file", "nfs");
    tables.applied();
    application.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    root.chmod(file, 0600);

    assertThat(application.failureOf("SELECT pgnfs.append_file('data', 'file', ' sql')"))
        .isEqualTo("40001");
  }

  @Test
  void firstSqlWriterAppliesTheTailOfADeadServerAndChangesWaitForIt() {
    put("file", "nfs");
    storage.active().abandon();
    application.run("BEGIN; SELECT pgnfs.append_file('data', 'file', ' sql')");
    storage.crashAndRestart();
    var next = new AsRoot(storage.data());

    assertThat(next.names()).containsExactly("file");
    var created = Eventually.inThread(() -> next.create("later"));
    tables.run("SELECT pg_sleep(0.2)");
    assertThat(created).isNotDone();
    application.run("COMMIT");

    created.join();
    assertThat(read("file")).isEqualTo("nfs sql");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void compactionGivesWayToTheTailOfItsFileAndLeavesAnothersAlone() {
    InodeId file = put("file", "old");
    tables.applied();
    String merge =
        "SELECT replace_chunk(ARRAY(SELECT x FROM extent x), 1, (SELECT max(since) FROM extent), 0)";
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);

    assertThat(tables.text(merge)).isEqualTo("f");
    root.create("other");
    assertThat(tables.text(merge)).isEqualTo("t");

    assertThat(count("journal")).isOne();
    assertThat(read("file")).isEqualTo("new");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void blobGcKeepsWhatOnlyTheTailRefersTo() {
    put("file", "text");

    sweep();

    assertThat(read("file")).isEqualTo("text");
  }

  @Test
  void blobGcCannotTakeABlobFromAnAppendThatIsUnderWay() {
    Bytes data = AsRoot.noise(1, MIB);

    assertThat(commitBesideSweep(data)).isEqualTo(data);
  }

  @Test
  void appendThatDoesNotLockItsBlobsIsCaught() {
    tables.run(
        "CREATE OR REPLACE FUNCTION hold_blobs(v bigint, p_blobs bigint[], p_ended_uploads bigint[]) RETURNS boolean LANGUAGE sql RETURN true");

    assertRefused(FsError.IO, () -> commitBesideSweep(AsRoot.noise(1, MIB)));
  }

  @Test
  void recordsThatAnOldTransactionKeepsAreNotPassed() {
    application.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    for (int i = 0; i < 300; i++) {
      root.create("f" + i);
    }
    tables.applied();
    String passed =
        "SELECT pg_stat_get_xact_tuples_returned('journal_pkey'::regclass) + pg_stat_get_xact_tuples_returned('journal_checkpoint_pkey'::regclass)";

    tables.run("BEGIN; SELECT pgnfs.stat('data', 'f0')");

    assertThat(tables.number(passed)).isBetween(1L, 4L);
  }

  private String appendBySqlAfterNfs() {
    InodeId file = put("file", "nfs");
    tables.applied();
    root.write(file, 3, Bytes.utf8(" nfs"), Stability.STABLE);
    application.run("SELECT pgnfs.append_file('data', 'file', ' sql')");
    return read("file");
  }

  /** Sweeps while a commit refers to an upload that was given up, and reads from the database. */
  private Bytes commitBesideSweep(Bytes data) {
    InodeId file = root.create("file");
    root.write(file, 0, data, Stability.UNSTABLE);
    Eventually.await("it is uploaded", () -> count("upload") == 1);
    tables.run("DELETE FROM upload");
    var gate = new CommitGate(tables);
    var committed = gate.stall(() -> root.fs().commit(file));

    sweep();
    gate.open();

    committed.join();
    storage.active().dropCaches();
    return root.read(file, 0);
  }

  private void sweep() {
    tables.run("SELECT sweep_blobs(id, 0) FROM volume");
  }

  private void awaitSleeper() {
    String sleepers =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    Eventually.await("a session waits", () -> tables.number(sleepers) > 0);
  }

  private InodeId put(String name, String text) {
    InodeId file = root.create(name);
    root.write(file, 0, Bytes.utf8(text), Stability.STABLE);
    return file;
  }

  private void remove(String name) {
    root.fs().remove(Caller.ROOT, root.fs().root(), Name.of(name), Removal.ANY);
  }

  private String read(String path) {
    return tables.text("SELECT encode(pgnfs.read_file('data', '%s'), 'escape')".formatted(path));
  }

  private long count(String table) {
    return tables.number("SELECT count(*) FROM " + table);
  }
}
