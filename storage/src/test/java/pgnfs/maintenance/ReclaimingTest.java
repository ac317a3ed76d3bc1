package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.store.Pin;
import pgnfs.store.Space;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.TestDatabase;

class ReclaimingTest extends SpaceFixture {
  private static final Bytes OLD = AsRoot.noise(1, 300_000);
  private static final Bytes NEW = AsRoot.noise(2, 300_000);

  @Test
  void removedAndOverwrittenContentsAreFreedButNotThoseOfAClone() {
    InodeId source = put("source", OLD);
    InodeId clone = root.create("clone");
    fs.copy(Caller.ROOT, new FileOffset(source, 0), new FileOffset(clone, 0), OLD.length());
    root.write(put("overwritten", OLD), 0, NEW, Stability.STABLE);
    put("removed", NEW);
    remove("source");
    remove("removed");

    assertThat(reclaim().freedBytes()).isEqualTo(600_000);
    assertThat(stored(clone)).isEqualTo(OLD);
  }

  @Test
  void eachSnapshotHoldsJustWhatItSees() {
    InodeId file = put("file", OLD);
    admin.create("first");
    admin.create("twin");
    root.write(file, 0, NEW, Stability.STABLE);
    admin.create("second");
    remove("file");
    assertThat(reclaim().freedBytes()).isZero();
    assertThat(space()).isEqualTo(new Space(600_000, 600_000, 0));

    admin.delete("twin");
    admin.delete("second");
    assertThat(reclaim().freedBytes()).isEqualTo(300_000);
    assertThat(stored(inSnapshot("first", "file"))).isEqualTo(OLD);

    admin.delete("first");
    assertThat(reclaim().freedBytes()).isEqualTo(300_000);
    assertThat(historyRows()).isZero();
  }

  @Test
  void historyExpiresAsTheWindowMovesAndALongerWindowDoesNotBringItBack() {
    admin.set(Changes.retention(Duration.ofHours(1), null));
    reclaim(); // Ages count from the first look at the clock.
    InodeId file = put("file", OLD);
    String early = "@" + clock.tick();
    clock.advance(Duration.ofMinutes(30));
    root.write(file, 0, NEW, Stability.STABLE);
    String late = "@" + clock.advance(Duration.ofMinutes(20));
    clock.tick();
    remove("file");
    assertThat(reclaim().freedBytes()).isZero();

    clock.advance(Duration.ofMinutes(50));
    assertThat(reclaim().freedBytes()).isEqualTo(300_000);
    admin.set(Changes.retention(Duration.ofDays(1), null));
    assertThat(stored(inSnapshot(late, "file"))).isEqualTo(NEW);
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> inSnapshot(early, "file"));

    admin.set(Changes.retention(Duration.ZERO, null));
    assertThat(reclaim().freedBytes()).isEqualTo(300_000);
    assertThat(historyRows()).isZero();
  }

  @Test
  void historyOfManyRowsExpiresInSteps() {
    tables.run(
        "SELECT count(pgnfs.write_file('data', 'd/' || n, '')) FROM generate_series(1, 4200) n");
    admin.create("full");
    tables.run("SELECT pgnfs.remove('data', 'd', true)");
    admin.delete("full");

    assertThat(storage.cleanup().reclaim().get(0).expiredRows()).isGreaterThan(8400);
    assertThat(historyRows()).isZero();
  }

  @Test
  void readerOfAnExpiredPointGetsAnErrorAndNotHoles() {
    admin.set(Changes.retention(Duration.ofHours(1), null));
    reclaim(); // Ages count from the first look at the clock.
    put("file", OLD);
    InodeId past = inSnapshot("@" + clock.tick(), "file");
    fs.attributes(past);
    clock.tick();
    remove("file");
    clock.advance(Duration.ofHours(2));
    storage.cleanup().reclaim();

    AsRoot.assertRefused(FsError.STALE, () -> root.read(past, 0));
  }

  @Test
  void largeFileThatWasOverwrittenAndRemovedInOneBatchIsRestoredWhole() {
    Bytes large = AsRoot.noise(3, 17 * MIB);
    InodeId file = put("large", large);
    admin.create("with");
    tables.applied().run("BEGIN; LOCK journal_checkpoint IN EXCLUSIVE MODE");
    root.write(file, 0, AsRoot.noise(4, 100), Stability.STABLE);
    remove("large");
    tables.run("COMMIT");

    admin.restore("with", Bytes.EMPTY, () -> {});

    reclaim();
    assertThat(stored(file)).isEqualTo(large);
  }

  @Test
  void largeFileIsGoneAtOnceAndFreedLaterAndRestoredWhole() {
    Bytes large = AsRoot.noise(3, 17 * MIB);
    InodeId file = put("large", large);
    admin.create("with");
    remove("large");
    admin.create("without");
    AsRoot.assertRefused(FsError.STALE, () -> fs.attributes(file));
    assertThat(fs.usage().usedBytes()).isZero();
    assertThat(count("extent")).isEqualTo(17);
    assertThat(storage.problems("data")).isEmpty();

    admin.restore("with", Bytes.EMPTY, () -> {});
    reclaim();
    assertThat(stored(file)).isEqualTo(large);

    clock.tick();
    admin.restore("without", Bytes.EMPTY, () -> {});
    admin.list().forEach(snapshot -> admin.delete(snapshot.name()));
    assertThat(reclaim().freedBytes()).isEqualTo(large.length());
  }

  @Test
  void largeFileStaysInItsSnapshotAsItIsCleared() {
    Bytes large = AsRoot.noise(3, 17 * MIB);
    put("large", large);
    admin.create("with");
    remove("large");

    assertThat(reclaim().freedBytes()).isZero();
    assertThat(count("extent")).isZero();
    assertThat(stored(inSnapshot("with", "large"))).isEqualTo(large);
  }

  @Test
  void uploadIsKeptForItsCommitAndDroppedAfterACrash() {
    InodeId file = root.create("file");
    long verifier = root.write(file, 0, AsRoot.noise(1, MIB), Stability.UNSTABLE).verifier();
    Eventually.await("it is uploaded", () -> count("blob") == 1);
    assertThat(reclaim().freedBytes()).isZero();
    assertThat(fs.commit(file).verifier()).isEqualTo(verifier);
    assertThat(count("upload")).isZero();

    root.write(file, MIB, AsRoot.noise(2, MIB), Stability.UNSTABLE);
    Eventually.await("it is uploaded", () -> count("blob") == 2);
    storage.crashAndRestart();
    storage.data().commit(file);

    assertThat(reclaim().freedBytes()).isEqualTo(MIB);
  }

  @Test
  void openTransactionKeepsTheGarbageThatItHasTakenUp() {
    dedup();
    put("gone", Bytes.utf8("same"));
    remove("gone");
    tables.run("BEGIN; SELECT pgnfs.write_file('data', 'new', 'same')");

    assertThat(reclaim().freedBytes()).isZero();
    tables.run("COMMIT");
    assertThat(count("blob")).isOne();
    assertThat(tables.text("SELECT encode(pgnfs.read_file('data', 'new'), 'escape')"))
        .isEqualTo("same");
  }

  @Test
  void readsGoOnWhileTheirBlobsAreReplacedAndDropped() {
    InodeId file = put("file", OLD);
    long verifier = fs.commit(file).verifier();
    CompletableFuture<Boolean> churn =
        Eventually.inThread(
            () -> {
              for (int i = 0; i < 30; i++) {
                root.write(file, 0, i % 2 == 0 ? NEW : OLD, Stability.STABLE);
                storage.cleanup().reclaim();
              }
              return true;
            });
    while (!churn.isDone()) {
      storage.active().dropCaches();
      assertThat(root.read(file, 0)).isIn(OLD, NEW);
    }

    churn.join();
    assertThat(fs.commit(file).verifier()).isEqualTo(verifier);
  }

  @Test
  void pinIsHiddenAndHoldsItsPointUntilItsSessionEnds() {
    put("file", OLD);
    try (Pin pin = Pin.take(storage.pool(), DATA, null, clock)) {
      remove("file");
      assertThat(reclaim().freedBytes()).isZero();
      assertThat(admin.list()).isEmpty();

      tables.run(
          """
          SELECT pg_terminate_backend(pid, 10000) FROM pg_locks
           WHERE locktype = 'advisory' AND ((classid::bigint << 32) | objid::bigint) = %d"""
              .formatted(tables.number("SELECT holder FROM snapshot")));
      assertThat(reclaim().freedBytes()).isEqualTo(OLD.length());
      assertThatThrownBy(pin::requireHeld).isInstanceOf(UserError.class);
    }
  }

  @Test
  void whatSqlRemovedIsFreedWithNoServer() {
    put("file", OLD);
    storage.active().close();
    tables.run("SELECT pgnfs.remove('data', 'file')");

    assertThat(reclaim().freedBytes()).isEqualTo(OLD.length());
    assertThat(storage.catalog().list().get(0).usedFiles()).isOne();
  }

  @Test
  void vacuumGivesSpaceBackAndNamesTheTransactionThatPreventsIt() {
    put("file", AsRoot.noise(1, 8 * MIB));
    String pid = tables.text("SELECT pg_backend_pid()");
    tables.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM log");
    remove("file");

    Cleanup.Report held = storage.cleanup().run();
    assertThat(held.freedBytes()).isEqualTo(8 * MIB);
    assertThat(held.bytesAfter()).isGreaterThan(8 * MIB);
    assertThat(held.describe()).anyMatch(line -> line.contains("transaction of process " + pid));

    tables.run("COMMIT");
    Eventually.await(
        "the tables have shrunk",
        () -> storage.cleanup().run().bytesAfter() < held.bytesAfter() - 7 * MIB);
  }

  @Test
  void vacuumNamesAnIdleReplicationSlot() {
    String slot = storage.database().name();
    TestDatabase.administer("SELECT pg_create_physical_replication_slot('" + slot + "', true)");
    try {
      Eventually.await(
          "the slot is named",
          () -> storage.active().vacuum().contains("replication slot " + slot + " (inactive"));
    } finally {
      TestDatabase.administer("SELECT pg_drop_replication_slot('" + slot + "')");
    }
  }
}
