package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

class SqlReadingTest extends SqlFixture {
  private static final int MIB = 1 << 20;

  @Test
  void statDescribesAFile() {
    InodeId file = put("file", "text");
    root.chmod(file, 04750);
    root.fs()
        .setXattr(Caller.ROOT, file, XattrName.of("color"), Bytes.utf8("red"), XattrMode.EITHER);

    assertThat(
            sql.text(
                "SELECT concat_ws(' ', path, name, type, size, mode, xattrs) FROM pgnfs.stat('data', 'file')"))
        .isEqualTo("/file file file 4 4750 {\"user.color\": \"red\"}");
    assertThat(sql.number("SELECT count(*) FROM pgnfs.stat('data', 'file/below')")).isZero();
  }

  @Test
  void rangeCrossesBlobsAndHoles() {
    InodeId file = put("file", "ab");
    root.write(file, 3 * MIB - 1, Bytes.utf8("cd"), Stability.STABLE);

    assertThat(sql.text("SELECT pgnfs.read_file('data', 'file', 1, 3)")).isEqualTo("\\x620000");
    assertThat(sql.text("SELECT pgnfs.read_file('data', 'file', " + (3 * MIB - 2) + ")"))
        .isEqualTo("\\x006364");
    assertThat(sql.number("SELECT length(pgnfs.read_file('data', 'file'))")).isEqualTo(3 * MIB + 1);
  }

  @Test
  void linesSurviveABomCrLfBadBytesAndNoLastNewline() {
    call("write_file", "'log', '\\xefbbbf610d0a0a62ff0ac3a9'");

    assertThat(sql.text("SELECT string_agg(line, '|') FROM pgnfs.read_lines('data', 'log')"))
        .isEqualTo("a||b\\xff|é");
  }

  @Test
  void linesCrossBlobBorders() {
    call("write_file", "'log', convert_to(repeat(E'héllo wörld\\r\\n', 200000), 'UTF8')");

    assertThat(
            sql.text(
                "SELECT (count(*), count(DISTINCT line), min(line)) FROM pgnfs.read_lines('data', 'log')"))
        .isEqualTo("(200000,1,\"héllo wörld\")");
  }

  @Test
  void everyNameIsShownInAFormThatIsAcceptedBack() {
    for (byte[] name :
        List.of(
            new byte[] {'a', -1},
            "a\\xff".getBytes(StandardCharsets.UTF_8),
            "é\\\n".getBytes(StandardCharsets.UTF_8))) {
      root.fs()
          .create(
              Caller.ROOT,
              root.fs().root(),
              new Name(Bytes.wrap(name)),
              NewFile.REGULAR,
              AttributeUpdate.NONE);
    }

    assertThat(paths()).isEqualTo("/ /a\\\\xff /a\\xff /é\\\\\n");
    assertThat(
            sql.number(
                "SELECT count(*) FROM pgnfs.files f, pgnfs.stat(f.volume, f.path) s WHERE s.inode = f.inode AND s.path = f.path"))
        .isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource({
    "q\\x41.png, qA.png",
    "caf\\xc3\\xa9, café",
    "a\\xFF, a\\xff",
    "é\\xff, \\xc3\\xa9\\xff",
    "a\\x2fb, a/b",
    "\\x2e\\x2e, other",
    "a\\x00, a",
    "\\\\host\\share, \\host\\share"
  })
  void textThatIsNeverPrintedIsANameAsItStands(String text, String lookalike) {
    call("write_file", "'%s', 'mine'".formatted(lookalike));
    call("write_file", "'%s', 'theirs'".formatted(text));

    assertThat(contents(text)).isEqualTo("theirs");
    assertThat(sql.text("SELECT line FROM pgnfs.read_lines('data', '%s')".formatted(lookalike)))
        .isEqualTo("mine");
  }

  @Test
  void damagedBlobIsAnError() {
    put("file", "precious");
    sql.run("UPDATE pgnfs_store.blob SET plain = 'precioux'");

    assertState("XX001", () -> sql.run("SELECT pgnfs.read_file('data', 'file')"));
  }

  @Test
  void feedTellsOfBothSidesInCommitOrder() {
    assertState("55000", () -> sql.run("SELECT pgnfs.changes('data')"));
    admin.set(Changes.retention(null, Duration.ofDays(1)));
    try (var slow = new Tables(storage.database())) {
      slow.run("BEGIN; SELECT pgnfs.write_file('data', 'd/slow', 'x')");
      put("part", "text");
      root.fs()
          .rename(
              Caller.ROOT, root.fs().root(), Name.of("part"), root.fs().root(), Name.of("whole"));
      slow.run("COMMIT");
    }
    sql.run("SELECT pgnfs.sync('data')");
    root.fs().remove(Caller.ROOT, at("d").id(), Name.of("slow"), Removal.FILE);

    assertThat(
            sql.text(
                "SELECT string_agg(concat_ws(' ', cursor, kind, old_path, path), ', ') FROM pgnfs.changes('data', 0)"))
        .isEqualTo(
            "1 create /part, 2 write /part, 3 rename /part /whole, 4 create /d, 5 create /d/slow, 6 write /d/slow, 7 remove /d/slow");
  }

  @Test
  void cursorExpiresWithItsChanges() {
    admin.set(Changes.retention(null, Duration.ofMillis(1)));
    put("file", "text");

    Eventually.await(
        "they expire", () -> sql.number("SELECT count(*) FROM pgnfs.changes('data')") == 0);

    assertState("72000", () -> sql.run("SELECT pgnfs.changes('data', 0)"));
    assertThat(sql.number("SELECT count(*) FROM pgnfs.changes('data', pgnfs.last_change('data'))"))
        .isZero();
  }
}
