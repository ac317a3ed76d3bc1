package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** What an application's open transaction may hold up, and what it must not. */
class OpenTransactionTest extends SqlFixture {
  private final Tables other = storage.connect();

  private void awaitWaiter() {
    try (var watcher = new Tables(storage.database())) {
      Eventually.await(
          "somebody waits",
          () ->
              watcher.total(
                      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
                  > 0);
    }
  }

  @Test
  void repeatableReadCannotCommitIntoAPartOfTheLogThatWasPruned() {
    put("file", "old");
    storage.awaitNoTail();
    sql.run(
        "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pgnfs.write_file('data', 'file', 'new')");
    root.create("first");
    root.create("second");
    other.run("DELETE FROM log WHERE position < (SELECT max(position) FROM log)");

    assertThat(sql.failureOf("COMMIT")).isEqualTo("40001");
  }

  @Test
  void applicationsDeferredConstraintWaitsWithoutHoldingTheVolume() {
    sql.run(
        """
        CREATE TABLE public.album (id integer PRIMARY KEY);
        CREATE TABLE public.photo (album integer REFERENCES album DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO album VALUES (1)""");
    other.run("BEGIN; SELECT FROM album FOR UPDATE");
    CompletableFuture<String> upload =
        Eventually.inThread(
            () ->
                sql.failureOf(
                    "SELECT pgnfs.write_file('data', 'photo', 'x'); INSERT INTO photo VALUES (1)"));
    awaitWaiter();

    root.create("meanwhile");
    other.run("COMMIT");
    assertThat(upload.join()).isEqualTo("none");
  }

  @Test
  void writesBufferedForLockedFilesDoNotKeepOthersFromBeingFlushed() {
    for (int i = 0; i < 4; i++) {
      root.write(put("locked" + i, "old"), 0, Bytes.utf8("new"), Stability.UNSTABLE);
      other.run("BEGIN; SELECT pgnfs.append_file('data', 'locked" + i + "', 'x')");
    }
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1100)); // Theirs are due first.
    root.write(root.create("free"), 0, Bytes.utf8("text"), Stability.UNSTABLE);

    Eventually.await(
        "it is flushed", () -> sql.number("SELECT size FROM pgnfs.stat('data', 'free')") == 4);
  }

  @Test
  void ofManyCallsOnALockedFileSomeWaitAndTheRestAreToldToComeBack() {
    InodeId file = put("file", "text");
    other.run("BEGIN; SELECT pgnfs.append_file('data', 'file', 'x')");
    List<CompletableFuture<Boolean>> calls =
        IntStream.range(0, 12)
            .mapToObj(
                n ->
                    Eventually.inThread(
                        () -> {
                          try {
                            return root.chmod(file, n) != null;
                          } catch (FsException e) {
                            assertThat(e.error()).isEqualTo(FsError.BUSY);
                            return false;
                          }
                        }))
            .toList();
    Eventually.await(
        "four are answered", () -> calls.stream().filter(CompletableFuture::isDone).count() == 4);
    other.run("COMMIT");

    assertThat(calls.stream().filter(CompletableFuture::join)).hasSize(8);
  }

  @Test
  void restoreThatWaitsForATransactionLetsOthersWrite() {
    admin.create("empty");
    other.run("BEGIN; SELECT pgnfs.write_file('data', 'slow', 'x')");
    var told = new CompletableFuture<Boolean>();
    CompletableFuture<String> restore =
        Eventually.inThread(() -> admin.restore("empty", Bytes.EMPTY, () -> told.complete(true)));
    told.join();

    call("write_file", "'quick', 'x'");
    other.run("COMMIT");
    assertThat(sql.number("SELECT count(*) FROM pgnfs.list('data', '/', '" + restore.join() + "')"))
        .isEqualTo(2);
    assertThat(paths()).isEqualTo("/");
  }

  @Test
  void feedFollowsADirectoryThatMovedBeforeTheCommit() {
    admin.set(Changes.retention(null, Duration.ofDays(1)));
    call("make_directory", "'a'");
    call("make_directory", "'ab'");
    other.run(
        "BEGIN; SELECT pgnfs.write_file('data', 'a/x', ''), pgnfs.write_file('data', 'ab/y', '')");
    root.fs().rename(Caller.ROOT, root.fs().root(), Name.of("a"), root.fs().root(), Name.of("b"));
    other.run("SELECT pgnfs.write_file('data', 'a/z', ''); COMMIT");

    assertThat(sql.text("SELECT string_agg(path, ' ') FROM pgnfs.changes('data', 3)"))
        .isEqualTo("/b/x /ab/y /a /a/z");
  }

  @Test
  void timeOfAChangeInTheFeedShowsItsCommit() {
    admin.set(Changes.retention(Duration.ofDays(1), Duration.ofDays(1)));
    put("file", "text");

    assertThat(
            sql.text(
                "SELECT encode(pgnfs.read_file('data', path, as_of => '@' || time), 'escape') FROM pgnfs.changes('data', 1)"))
        .isEqualTo("text");
  }
}
