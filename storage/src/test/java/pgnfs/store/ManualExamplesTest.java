package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.Changes;

/** Runs the SQL of the manual's pages on the API, in its order. */
class ManualExamplesTest extends SqlFixture {
  @Test
  void everyFunctionIsListedWithItsArgumentsAndDefaults() throws IOException {
    String signatures =
        sql.text(
            """
            SELECT string_agg(format('`%s(%s)`', proname, pg_get_function_arguments(oid)), ';')
              FROM pg_proc
             WHERE pronamespace = 'pgnfs'::regnamespace""");
    String withoutTypes =
        signatures
            .replaceAll("(::| )(text|bytea|bigint|integer|boolean|timestamp with time zone)", "")
            .replace("\"", "")
            .replace("DEFAULT", "=");

    assertThat(Manual.page("sql.md")).contains(withoutTypes.split(";"));
  }

  @Test
  void queriesDoWhatTheManualSays() throws IOException {
    List<String> examples = Manual.blocks("sql.md", "sql");
    assertThat(examples).hasSize(4);

    sql.run(examples.get(0));
    sql.run(examples.get(1));
    assertThat(rowsOf(examples.get(2))).isEqualTo("(33,/logs/web.log,32)");
    assertThat(rowsOf(examples.get(3))).isEqualTo("(200,1) (404,2)");
  }

  @Test
  void tenantGetsAVolumeThatIsRestoredForkedAndDeleted() throws IOException {
    List<String> examples = Manual.blocks("sql-volumes.md", "sql");
    assertThat(examples).hasSize(8);

    sql.run(examples.get(0).replace("webapp", storage.database().name()));
    sql.run(examples.get(1));
    assertThat(rowsOf(examples.get(2))).isEqualTo("(42,8,2)");
    examples.subList(3, 5).forEach(sql::run);
    assertThat(rowsOf(examples.get(2))).isEqualTo("(42,0,1)");
    assertThat(sql.text(examples.get(5))).startsWith("before-restore-");
    assertThat(rowsOf(examples.get(2))).isEqualTo("(42,8,2)");
    examples.subList(6, 8).forEach(sql::run);
    assertThat(rowsOf("SELECT volume FROM pgnfs.volumes()")).isEqualTo("(data) (trial-42)");
    assertThat(sql.text("SELECT pgnfs.read_text('trial-42', 'welcome.txt')")).isEqualTo("Welcome!");
  }

  @Test
  void workerReceivesAWholeFileOnce() throws IOException {
    List<String> examples = Manual.blocks("feed.md", "sql");
    assertThat(examples).hasSize(2);
    admin.set(Changes.retention(null, Duration.ofDays(1)));

    call("make_directory", "'inbox'");
    sql.run(examples.get(0));
    InodeId upload = put("upload.part", "first half, ");
    sql.run(examples.get(1));
    assertThat(sql.number("SELECT count(*) FROM received")).isZero();
    root.write(upload, 12, Bytes.utf8("second half"), Stability.UNSTABLE);
    root.fs()
        .rename(
            Caller.ROOT,
            root.fs().root(),
            Name.of("upload.part"),
            at("inbox").id(),
            Name.of("upload"));
    sql.run(examples.get(1));
    sql.run(examples.get(1));
    assertThat(rowsOf("SELECT path, encode(contents, 'escape') FROM received"))
        .isEqualTo("(/inbox/upload,\"first half, second half\")");
  }

  private String rowsOf(String query) {
    return sql.text("SELECT string_agg(result::text, ' ') FROM (" + query + ") result");
  }
}
