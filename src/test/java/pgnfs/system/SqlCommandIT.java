package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.testing.TestDatabase;

/** What {@code pgnfs sql} prints, and what it commits. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SqlCommandIT {
  private static final String FILES =
      "SELECT name, size, nullif(size > 2, true) AS small FROM pgnfs.list('v', '/shown') ORDER BY size";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database).with("LC_ALL", "C");

  @BeforeAll
  void writeFiles() throws Exception {
    pgnfs.run("volume", "create", "v").succeeded();
    Outcome written =
        pgnfs.run(
            "sql",
            """
            SELECT pgnfs.write_file('v', E'/shown/caf\\u00e9', 'a');
            SELECT pgnfs.write_file('v', E'/shown/a,b\\n', 'abc')""");
    assertThat(written.succeeded()).isEmpty();
    assertThat(written.err()).isEqualTo("Committed in the database " + database.address() + ".\n");
  }

  @Test
  void tableEscapesControlCharacters() throws Exception {
    assertThat(pgnfs.run("sql", FILES).succeededQuietly())
        .isEqualTo(
            """
            name     size  small
            café     1     f
            a,b\\x0a  3
            """);
  }

  @Test
  void csvQuotesWhatNeedsIt() throws Exception {
    assertThat(pgnfs.run("sql", "--csv", FILES).succeededQuietly())
        .isEqualTo("name,size,small\ncafé,1,f\n\"a,b\n\",3,\n");
  }

  @Test
  void jsonKeepsTypes() throws Exception {
    String printed = pgnfs.run("sql", "--json", FILES).succeededQuietly();
    try (var sql = new Application(database.address())) {
      assertThat(sql.column("SELECT $$" + printed + "$$::jsonb"))
          .isEqualTo(sql.column("SELECT jsonb_agg(f) FROM (" + FILES + ") f"));
    }
  }

  @Test
  void failureIsOneSentenceAndCommitsNothing() throws Exception {
    String query = "SELECT pgnfs.write_file('v', '/lost', ''); SELECT pgnfs.remove('v', '/absent')";
    assertThat(pgnfs.run("sql", query).refused())
        .contains("/absent does not exist", "58P01")
        .doesNotContain("stays");
    try (var sql = new Application(database.address())) {
      assertThat(sql.column("SELECT path FROM pgnfs.stat('v', '/lost')")).isEmpty();
    }
  }

  @Test
  void scriptWithItsOwnCommitIsToldWhatStays() throws Exception {
    String script = "BEGIN; SELECT pgnfs.write_file('v', '/own', ''); COMMIT;";

    assertThat(pgnfs.run("sql", script).err()).matches("Committed in .*\n");
    assertThat(pgnfs.run("sql", script + "SELECT 1/0").refused())
        .contains("before its own COMMIT stays");
  }

  @Test
  void scriptComesFromStandardInput() throws Exception {
    Child command = pgnfs.start("sql", "--csv", "-");
    command.type("-- A comment.\nSELECT count(*) FROM pgnfs.list('v', '/shown');");
    assertThat(command.finish().succeededQuietly()).isEqualTo("count\n2\n");
  }

  @Test
  void twoFormatsAreRefused() throws Exception {
    assertThat(pgnfs.run("sql", "--csv", "--json", FILES).refused()).contains("not both");
  }
}
