package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.NewTime;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.Changes;
import pgnfs.testing.TestCluster;

/** Finding what changed, and getting it back. */
class UndoTest extends SqlFixture {
  private static final Caller ANN = Caller.of(1000, 100).from("10.0.0.7");
  private static final Caller BOB = Caller.of(-2, 100).from("bob smith@EXAMPLE.COM");

  private final FileSystem fs = storage.data();

  @Test
  void diffKeepsALinkedFilesChangeOffTheNameThatItHasTakenOver() {
    write("/old", "1");
    write("/linked", "22");
    call("chmod", "'/linked', '0600'");
    admin.create("before");
    call("chmod", "'/linked', '0666'");
    call("remove", "'/old'");
    fs.link(Caller.ROOT, at("linked").id(), fs.root(), Name.of("old"));

    assertThat(
            sql.text(
                "SELECT string_agg(kind || ' ' || path, ', ') FROM pgnfs.diff('data', 'before')"))
        .isEqualTo("attributes /linked, write /old");
  }

  @Test
  void diffShowsARenamedDirectoryOnceAndAReplacedFileAsWritten() {
    write("/a/x", "1");
    write("/a/y", "2");
    write("/gone/z", "3");
    write("/mode", "4");
    admin.create("before");
    call("rename", "'/a', '/b'");
    write("/b/x", "changed");
    write("/new", "");
    call("remove", "'/gone', true");
    root.chmod(at("mode").id(), 0600);

    assertThat(diff("'before'"))
        .isEqualTo(
            "rename /b /a, write /b/x, remove /gone, remove /gone/z, attributes /mode, create /new");
    assertThat(diff("'before', path => '/b/x'")).isEqualTo("rename /b /a, write /b/x");
    assertThat(diff("'before', path => '/a/x'")).isEqualTo("rename /b /a, write /b/x");
    assertThat(diff("NULL, 'before', '/gone'")).isEqualTo("create /gone, create /gone/z");
    assertState("42704", () -> diff("'before', path => '/typo'"));
  }

  @Test
  void diffSeesNewContentsUnderTheSameSizeAndTime() {
    InodeId file = put("file", "old");
    Instant time = fs.attributes(file).mtime();
    admin.create("before");
    root.write(file, 0, Bytes.utf8("new"), Stability.STABLE);
    fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withMtime(new NewTime.At(time)));
    assertThat(diff("'before'")).isEqualTo("write /file");
  }

  @Test
  void diffReadsNoMoreRowsInALargerVolume() {
    TestCluster.skipOnCitus("the rows are read on a worker");
    sql.run("SELECT pgnfs.write_file('data', '/flat/' || n, '') FROM generate_series(1, 1000) n");
    admin.create("before");
    write("/flat/new", "");
    sql.run("BEGIN");
    String fetched = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables";
    long before = sql.number(fetched);
    assertThat(diff("'before'")).isEqualTo("create /flat/new");
    assertThat(sql.number("SELECT count(*) FROM pgnfs.versions('data', '/flat/7')")).isOne();
    assertThat(sql.number(fetched) - before).isBetween(1L, 100L);
  }

  @Test
  void versionsAndTheFeedSayWhoDidIt() {
    admin.set(Changes.retention(Duration.ofHours(1), Duration.ofHours(1)));
    Name name = Name.of("file");
    InodeId file =
        fs.create(ANN, fs.root(), name, NewFile.REGULAR, AttributeUpdate.NONE.withMode(0666))
            .file()
            .id();
    fs.write(BOB, file, 0, Bytes.utf8("bob"), Stability.UNSTABLE);
    fs.commit(file);
    fs.closed(BOB, file);
    fs.setAttributes(ANN, file, AttributeUpdate.NONE.withMode(0600));
    fs.setAttributes(ANN, file, AttributeUpdate.NONE.withMode(0600).withMtime(NewTime.NOW));
    fs.setXattr(ANN, file, XattrName.of("tag"), Bytes.EMPTY, XattrMode.EITHER);
    write("/file", "by sql");
    fs.remove(BOB, fs.root(), name, Removal.FILE);

    String ann = "1000 10.0.0.7";
    String bob = "4294967294 bob smith@EXAMPLE.COM";
    String role = storage.database().name();
    assertThat(rows("kind, uid, client, role", "audit('data')"))
        .isEqualTo(
            String.join(
                ", ",
                "create " + ann,
                "write " + bob,
                "close " + bob,
                "attributes " + ann,
                "attributes " + ann,
                "write " + role,
                "remove " + bob));
    assertThat(rows("type, size, uid, client, role", "versions('data', 'file')"))
        .isEqualTo(
            String.join(
                ", ",
                "file 0 " + ann,
                "file 3 " + bob,
                "file 3 " + ann,
                "file 3 " + ann,
                "file 3 " + ann,
                "file 6 " + role,
                "deleted " + bob));
    assertThat(
            sql.text(
                "SELECT string_agg(convert_from(pgnfs.read_file('data', 'file', as_of => point), 'UTF8'), '|') FROM pgnfs.versions('data', 'file') WHERE size IS NOT NULL"))
        .isEqualTo("|bob|bob|bob|bob|by sql");
  }

  @Test
  void versionsWithoutAWindowAreThoseOfTheSnapshots() {
    write("/d/file", "1");
    admin.create("first");
    admin.create("same");
    write("/d/file", "unseen");
    write("/d/file", "22");
    admin.create("second");
    fs.rename(ANN, fs.root(), Name.of("d"), fs.root(), Name.of("e"));
    assertThat(rows("point, type, size, uid", "versions('data', '/d/file')"))
        .isEqualTo("same file 1, second file 2, deleted 1000");
    assertThat(rows("point, size, uid", "versions('data', '/e/file')")).isEqualTo("2 1000");
  }

  @Test
  void lastVersionOfADirectoryIsFromBeforeItWasEmptied() {
    admin.set(Changes.retention(Duration.ofHours(1), Duration.ofHours(1)));
    List.of("/d/unwanted", "/d/sub/deep", "/d/top").forEach(path -> write(path, "text"));
    call("remove", "'/d/unwanted'");
    root.write(at("d/sub/deep").id(), 0, Bytes.utf8("last"), Stability.STABLE);
    fs.remove(Caller.ROOT, at("d").id(), Name.of("top"), Removal.ANY);
    admin.create("midway");
    for (String path : List.of("d/sub/deep", "d/sub", "d")) {
      call("remove", "'" + path + "'");
    }
    write("/later", "stays");

    String point = sql.text("SELECT max(point) FROM pgnfs.versions('data', '/d')");
    restore(point, "/d");
    assertThat(paths()).isEqualTo("/ /d /d/sub /d/sub/deep /d/top /later");
    assertThat(contents("d/sub/deep")).isEqualTo("last");
    assertThat(rows("kind, path, type", "changes('data', pgnfs.last_change('data') - 1)"))
        .isEqualTo("restore /d directory");
  }

  @Test
  void restoredFileKeepsItsHandleAndGetsItsMissingParentsBack() {
    sql.run("SELECT pgnfs.make_directory('data', '/private', mode => '0700', uid => 7)");
    write("/private/wanted", "old");
    write("/private/other", "");
    InodeId file = at("private/wanted").id();
    admin.create("before");
    call("remove", "'/private', true");
    admin.set(Changes.retention(null, Duration.ofHours(1)));
    String backup = restore("before", "/private/wanted");
    assertThat(rows("kind, path", "changes('data')"))
        .isEqualTo("create /private, restore /private/wanted");
    assertThat(paths()).isEqualTo("/ /private /private/wanted");
    assertThat(root.read(file, 0)).isEqualTo(Bytes.utf8("old"));
    assertThat(List.of(at("private").mode(), at("private").uid())).containsExactly(0700, 7);
    assertThat(diff("'" + backup + "'")).isEqualTo("create /private, create /private/wanted");
  }

  @Test
  void restoreChangesNothingOutsideItsPath() {
    write("/d/moved", "old");
    write("/d/linked", "old");
    InodeId linked = at("d/linked").id();
    fs.link(Caller.ROOT, linked, fs.root(), Name.of("link"));
    admin.create("before");
    call("rename", "'/d/moved', '/moved'");
    call("append_file", "'/moved', ' and new'");
    root.write(linked, 0, Bytes.utf8("new"), Stability.STABLE);
    restore("before", "/d");
    assertThat(Stream.of("d/moved", "d/linked", "moved", "link").map(this::contents))
        .containsExactly("old", "old", "old and new", "new");
  }

  @Test
  void restoreThatCannotBeDoneChangesNothing() {
    write("/file", "0123456789");
    admin.create("before");
    call("remove", "'/file'");
    write("/other", "x");
    admin.set(Changes.policy(10L, null, null, null));
    assertThatThrownBy(() -> restore("before", "/other"))
        .hasMessage("/other did not exist at before.");
    assertThatThrownBy(() -> restore("before", "/file")).hasMessageContaining("is full");
    assertThatThrownBy(() -> restore("@1h ago", "/file"))
        .hasMessageEndingWith("it has no --history.");
    assertThat(paths()).isEqualTo("/ /other");
    assertThat(admin.list()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2026-12-25T10:00:00Z       | @2026-12-25T10:00:00Z
          2026-12-25 10:00           | @2026-12-25T09:00:00Z
          2026-12-25 10:00:00.5 EST  | @2026-12-25T15:00:00.500000Z
          2026-12-25 10:00 UTC+2     | @2026-12-25T08:00:00Z
          2026-12-25 10:00 Asia/Tokyo | @2026-12-25T01:00:00Z
          10m ago                    | @1970-01-02T23:50:00Z
          1 hour 30 minutes ago      | @1970-01-02T22:30:00Z
          1d ago                     | @1970-01-02T00:00:00Z
          """)
  void instantIsReadAsPeopleTypeIt(String typed, String meant) {
    sql.run("SET search_path = pgnfs_store; SET TIME ZONE 'Europe/Berlin'");
    assertThat(
            sql.text(
                "SELECT fixed_point('@%s', %d)".formatted(typed, Duration.ofDays(2).toNanos())))
        .isEqualTo(meant);
  }

  @Test
  void snapshotThatLooksLikeAnInstantWins() {
    admin.create("2026-12-25T10:00:00Z");
    assertThat(storage.history("data").resolve("2026-12-25T10:00:00Z", true))
        .isEqualTo("2026-12-25T10:00:00Z");
    assertThat(storage.history("data").resolve("2026-12-25T11:00:00Z", true))
        .isEqualTo("@2026-12-25T11:00:00Z");
    assertThatThrownBy(() -> storage.history("data").resolve("@soon", true))
        .hasMessageStartingWith("\"soon\" is no instant");
  }

  private String restore(String point, String path) {
    String backup = admin.restore(point, Bytes.utf8(path), () -> {});
    assertThat(storage.problems("data")).isEmpty();
    return backup;
  }

  private void write(String path, String text) {
    call("write_file", "'%s', '%s', mode => '0666'".formatted(path, text));
  }

  private String diff(String arguments) {
    return rows("kind, path, old_path", "diff('data', " + arguments + ")");
  }

  private String rows(String columns, String call) {
    return sql.text(
        "SELECT string_agg(concat_ws(' ', %s), ', ') FROM pgnfs.%s".formatted(columns, call));
  }
}
