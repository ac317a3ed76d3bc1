package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.WouldBlock;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class WriterTest {
  @AutoClose private final TestStorage storage = TestStorage.start();
  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();

  @Test
  void changeToALockedRowIsParkedWhileOthersCommit() {
    InodeId locked = root.create("locked");
    tables.run(
        "BEGIN; SELECT begin_writing('data'); SELECT FROM inode WHERE volume_id = %d AND id = %d FOR UPDATE"
            .formatted(root.fs().id().value(), locked.number()));

    var parked = Eventually.inThread(() -> root.chmod(locked, 0600));
    for (int i = 0; i < 200; i++) {
      root.create("other" + i);
    }

    assertThat(parked).isNotDone();
    assertThat(root.fs().attributes(locked).mode()).isEqualTo(0644);
    tables.run("ROLLBACK");
    assertThat(parked.join().after().mode()).isEqualTo(0600);
  }

  @Test
  void nameThatAnOpenTransactionInsertedIsWaitedFor() {
    tables.run(
        "BEGIN; SELECT begin_writing('data'); INSERT INTO entry SELECT id, 1, 999999, 1, 'wanted', 1 FROM volume");

    var parked = Eventually.inThread(() -> root.create("wanted"));
    for (int i = 0; i < 50; i++) {
      root.create("other" + i);
    }

    assertThat(parked).isNotDone();
    tables.run("ROLLBACK");
    parked.join();
    assertThat(root.names()).contains("wanted").hasSize(51);
  }

  @Test
  void changesThatQueueBehindACommitShareTheNext() {
    root.create("first");
    slowDownCommits();
    long before = tables.number("SELECT max(position) FROM log");

    IntStream.range(0, 32)
        .mapToObj(i -> Eventually.inThread(() -> root.create("file" + i)))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(root.names()).hasSize(33);
    assertThat(tables.number("SELECT max(position) FROM log") - before).isLessThan(16);
  }

  @Test
  void changeThatTheDatabaseRefusesFailsAlone() {
    root.create("first");
    slowDownCommits();
    tables.run("ALTER TABLE journal ADD CHECK (new_entries !~ encode('file7', 'hex'))");
    tables.run("ALTER TABLE entry ADD CHECK (name <> 'file7')");

    var results =
        IntStream.range(0, 16)
            .mapToObj(i -> Eventually.inThread(() -> root.create("file" + i)))
            .toList();

    assertThatThrownBy(results.get(7)::join).hasCauseInstanceOf(FsException.class);
    Eventually.await("all are answered", () -> results.stream().allMatch(Future::isDone));
    assertThat(root.names()).hasSize(16).doesNotContain("file7");
  }

  @Test
  void waitingLongForAConnectionCostsNeitherCachesNorBufferedWrites() {
    InodeId file = root.create("file");
    long verifier = root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE).verifier();
    tables.run("BEGIN; LOCK volume");
    var hogs =
        Stream.generate(() -> Eventually.inThread(() -> storage.volumes().list()))
            .limit(8)
            .toList();
    String waiting =
        "SELECT count(*) FROM pg_locks WHERE relation = 'volume'::regclass AND NOT granted";
    Eventually.await("the pool is taken", () -> tables.number(waiting) == 8);

    var committed = Eventually.inThread(() -> root.fs().commit(file));
    tables.run("SELECT pg_sleep(3); COMMIT");

    committed.join();
    hogs.forEach(CompletableFuture::join);
    assertThat(root.fs().commit(file).verifier()).isEqualTo(verifier);
  }

  @Test
  void rowIsFoundAfterTheTableWasRewritten() {
    InodeId first = root.create("first");
    InodeId second = root.create("second");
    tables.applied();
    root.chmod(first, 0601);
    root.chmod(second, 0602);
    storage.awaitNoTail();
    tables.run("VACUUM FULL inode");

    root.chmod(first, 0603);
    storage.awaitNoTail();

    assertThat(
            tables.text(
                "SELECT array_agg(mode ORDER BY id) FROM inode WHERE id > 1 AND volume_id = "
                    + root.fs().id().value()))
        .isEqualTo("{" + 0603 + "," + 0602 + "}");
  }

  @Test
  void commitByAnotherWriterIsSeenAndNotOverwritten() {
    InodeId file = root.create("file");
    tables
        .applied()
        .run(
            "BEGIN; UPDATE inode SET uid = 7; SELECT append_log(id, 'r', 1) FROM all_volumes(); COMMIT");

    assertThat(root.chmod(file, 0600).after().uid()).isEqualTo(7);
  }

  @Test
  void damagedBlobIsAnErrorAndNeverWrongBytes() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("precious"), Stability.STABLE);
    tables.run("UPDATE blob SET plain = 'precioux'");
    storage.restart();

    AsRoot.assertRefused(FsError.IO, () -> new AsRoot(storage.data()).read(file, 0));
  }

  @Test
  void nonBlockingViewAnswersFromMemoryOnly() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("text"), Stability.STABLE);
    storage.restart();
    FileSystem blocking = storage.data();
    var now = new AsRoot(storage.volumes().nonBlocking().find(blocking.id()).orElseThrow());

    assertThatThrownBy(() -> now.read(file, 0)).isInstanceOf(WouldBlock.class);
    assertThatThrownBy(() -> now.create("other")).isInstanceOf(WouldBlock.class);
    new AsRoot(blocking).read(file, 0);

    assertThat(now.read(file, 0)).isEqualTo(Bytes.utf8("text"));
  }

  private void slowDownCommits() {
    tables.onEachCommit("PERFORM pg_sleep(0.2)");
  }
}
