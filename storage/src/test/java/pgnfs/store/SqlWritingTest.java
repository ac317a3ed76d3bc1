package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgnfs.admin.Right;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

class SqlWritingTest extends SqlFixture {
  @Test
  void fileAndItsMissingParentsAppearWithTheirDirectorysOwner() {
    call("make_directory", "'/home', mode => '2750', uid => 7, gid => 4294967294");
    call("write_file", "'/home/a/note', 'hello'");

    assertThat(contents("home/a/note")).isEqualTo("hello");
    assertThat(at("home/a/note"))
        .extracting(Attributes::uid, Attributes::gid, Attributes::mode)
        .containsExactly(7, -2, 0644);
    assertThat(at("home/a").mode()).isEqualTo(02755);
    assertThat(at("home").links()).isEqualTo(3);
    assertThat(root.fs().usage())
        .extracting(Usage::usedBytes, Usage::usedFiles)
        .containsExactly(5L, 4L);
  }

  @Test
  void transactionSeesItsOwnChangesAndARollbackLeavesNothing() {
    put("old", "text");
    sql.run(
        "BEGIN; SELECT pgnfs.write_file('data', 'd/new', 'x'); SELECT pgnfs.remove('data', 'old')");
    assertThat(paths()).isEqualTo("/ /d /d/new");
    assertThat(root.names()).containsExactly("old");

    sql.run("ROLLBACK");

    assertThat(paths()).isEqualTo("/ /old");
  }

  @Test
  void appendingKeepsTheFileAndRefreshesTheCaches() {
    InodeId file = put("file", "cached text");
    long change = root.fs().attributes(file).change();

    call("append_file", "'file', ' end'");

    assertThat(root.read(file, 0)).isEqualTo(Bytes.utf8("cached text end"));
    assertThat(root.fs().attributes(file).change()).isGreaterThan(change);
    assertThat(sql.number("SELECT count(*) FROM pgnfs_store.inode_history")).isZero();
  }

  @Test
  void bufferedWritesComeAfterAnSqlAppendInBetween() {
    InodeId file = root.create("file");
    root.write(file, 1, Bytes.utf8("X"), Stability.UNSTABLE);

    call("append_file", "'file', 'abcd'");
    root.fs().commit(file);

    assertThat(sql.text("SELECT encode(pgnfs.read_file('data', 'file'), 'escape')"))
        .isEqualTo("aXcd");
  }

  @Test
  void renameAndRemoveFollowTheTreesRules() {
    call("write_file", "'a/b/file', 'x'");
    call("write_file", "'other', 'y'");

    assertState("22023", () -> call("rename", "'a', 'a/b/c'"));
    assertState("42809", () -> call("rename", "'other', 'a'"));
    assertState("2BP01", () -> call("rename", "'a/b', 'a'"));
    assertState("2BP01", () -> call("remove", "'a'"));
    assertState("58P01", () -> call("remove", "'nothing'"));
    assertState("58P02", () -> call("write_file", "'other', 'z', overwrite => false"));
    assertState("42809", () -> call("write_file", "'other/file', 'z'"));
    assertState("42602", () -> call("write_file", "'../file', 'z'"));
    call("rename", "'a/b', 'b'");
    call("rename", "'other', 'b/file'");

    assertThat(contents("b/file")).isEqualTo("y");
    assertThat(root.fs().parent(Caller.ROOT, at("b").id()).file().id()).isEqualTo(root.fs().root());
    call("remove", "'b', recursive => true");
    assertThat(root.names()).containsExactly("a");
    Eventually.await("the files are freed", () -> root.fs().usage().usedFiles() == 2);
  }

  @Test
  void heldFileOutlivesItsRemovalBySql() {
    InodeId file = put("file", "text");
    try (Hold hold = root.fs().hold(file)) {
      call("remove", "'file'");

      assertThat(root.read(file, 0)).isEqualTo(Bytes.utf8("text"));
    }
    Eventually.await("it is freed", () -> root.fs().usage().usedFiles() == 1);
  }

  @Test
  void openTransactionsInOneDirectoryBlockNeitherNfsNorASnapshot() {
    List<Tables> open = Stream.generate(() -> new Tables(storage.database())).limit(16).toList();
    for (int i = 0; i < open.size(); i++) {
      open.get(i).run("BEGIN; SELECT pgnfs.write_file('data', 'sql" + i + "', 'x')");
    }
    root.create("nfs");
    admin.create("during");
    for (Tables transaction : open) {
      transaction.run("COMMIT");
      transaction.close();
    }
    sql.run("SELECT pgnfs.sync('data')");

    assertThat(root.names()).hasSize(17);
    assertThat(sql.text("SELECT array_agg(name) FROM pgnfs.list('data', '/', 'during')"))
        .isEqualTo("{nfs}");
  }

  @Test
  void renameThatCrossesOneOverNfsFailsAtCommit() {
    call("make_directory", "'a'");
    call("make_directory", "'b'");
    sql.run("BEGIN; SELECT pgnfs.rename('data', 'a', 'b/a')");
    root.fs().rename(Caller.ROOT, root.fs().root(), Name.of("b"), at("a").id(), Name.of("b"));

    assertState("40001", () -> sql.run("COMMIT"));
    assertThat(paths()).isEqualTo("/ /a /a/b");
  }

  @Test
  void bothSidesWriteAtOnceAndNothingIsLost() {
    var writers =
        IntStream.range(0, 3)
            .mapToObj(
                n ->
                    Eventually.inThread(
                        () -> {
                          try (var own = new Tables(storage.database())) {
                            for (int i = 0; i < 60; i++) {
                              own.run(
                                  "SELECT pgnfs.write_file('data', 'sql%d.%d', 'x')"
                                      .formatted(n, i));
                            }
                            return n;
                          }
                        }))
            .toList();
    IntStream.range(0, 120).forEach(i -> put("nfs" + i, "y"));
    writers.forEach(CompletableFuture::join);
    sql.run("SELECT pgnfs.sync('data')");

    assertThat(root.names()).hasSize(300);
    assertThat(root.fs().usage())
        .extracting(Usage::usedBytes, Usage::usedFiles)
        .containsExactly(300L, 301L);
    assertThat(sql.applied().number("SELECT entries FROM pgnfs_store.inode WHERE id = 1"))
        .isEqualTo(300);
  }

  @Test
  void roleUsesOnlyWhatItIsGranted() {
    put("file", "text");
    try (TestDatabase other = TestDatabase.create();
        var stranger =
            new Tables(
                storage
                    .database()
                    .address()
                    .with(
                        storage.database().name(),
                        other.name(),
                        other.address().properties().getProperty("password")))) {
      assertState("42501", () -> stranger.run("SELECT pgnfs.read_file('data', 'file')"));
      assertThat(stranger.number("SELECT count(*) FROM pgnfs.files")).isZero();

      admin.grant(other.name(), Right.READ);
      assertThat(stranger.number("SELECT count(*) FROM pgnfs.files")).isEqualTo(2);
      assertState("42501", () -> stranger.run("SELECT pgnfs.remove('data', 'file')"));
      assertState("42501", () -> stranger.run("SELECT FROM pgnfs_store.blob"));

      admin.grant(other.name(), Right.WRITE);
      stranger.run("SELECT pgnfs.remove('data', 'file')");
      assertThat(admin.revoke(other.name(), Right.READ)).isTrue();
      assertState("42501", () -> stranger.run("SELECT pgnfs.stat('data', '/')"));
    }
    assertThat(paths()).isEqualTo("/");
  }
}
