package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class SqlTextTest extends SqlFixture {
  private static final String READ = "SELECT pgnfs.read_text('data', 'file')";

  @Test
  void textIsStoredAsItStands() {
    String text = "\\x41 \\\\ \\101 café\r\n";
    call("write_text", "'file', '" + text + "'");

    assertThat(sql.text(READ)).isEqualTo(text);
    assertThat(at("file").size()).isEqualTo(text.length() + 1);
  }

  @Test
  void byteOrderMarkIsLeftOut() {
    writeHex("efbbbf41");
    assertThat(sql.text(READ)).isEqualTo("A");
  }

  @Test
  void bytesThatAreNotTextAreRefusedByTheFilesName() {
    for (String hex : List.of("41ff42", "410042", "41c3", "eda080")) {
      writeHex(hex);
      assertState("22021", () -> sql.run(READ));
      assertThatThrownBy(() -> sql.run(READ)).hasMessageContaining("/file is not text in UTF-8");
    }
    writeHex("fffe4100");
    assertThatThrownBy(() -> sql.run(READ)).hasMessageContaining("UTF-16");
  }

  @Test
  void overlongLineComesInPartsAndTheSearchGoesOn() {
    // Three bytes to a character, so that most mebibytes end within one.
    int pieces = 24;
    sql.run(
        """
        SELECT pgnfs.write_text('data', 'logs/a', E'first\\n');
        SELECT pgnfs.append_file('data', 'logs/a', convert_to(repeat('€', 1000000), 'UTF8'))
          FROM generate_series(1, %d);
        SELECT pgnfs.append_file('data', 'logs/a', convert_to(E'\\nlast', 'UTF8'));
        SELECT pgnfs.write_text('data', 'logs/b', 'needle')"""
            .formatted(pieces));

    sql.run(
        """
        CREATE TEMPORARY TABLE seen AS
        SELECT f.path, n, left(line, 6) AS start, length(line) AS length
          FROM pgnfs.list('data', 'logs') f, pgnfs.read_lines('data', f.path) WITH ORDINALITY l (line, n)""");

    assertThat(sql.text("SELECT string_agg(start, ' ' ORDER BY path, n) FROM seen"))
        .isEqualTo("first €€€€€€ €€€€€€ last needle");
    assertThat(sql.number("SELECT sum(length) FROM seen WHERE start LIKE '€%'"))
        .isEqualTo(pieces * 1_000_000L);
  }

  private void writeHex(String hex) {
    call("write_file", "'file', decode('%s', 'hex')".formatted(hex));
  }
}
