package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.Changes;

/** Runs the examples of docs/sql.md, in their order. */
class ManualExamplesTest extends SqlFixture {
  private static final Pattern EXAMPLE = Pattern.compile("```sql\n(.*?);\n```", Pattern.DOTALL);

  @Test
  void examplesDoWhatTheManualSays() throws IOException {
    List<String> examples =
        EXAMPLE
            .matcher(Files.readString(Path.of("../docs/sql.md")))
            .results()
            .map(each -> each.group(1))
            .toList();
    assertThat(examples).hasSize(5);
    admin.set(Changes.retention(null, Duration.ofDays(1)));

    sql.run(examples.get(0));
    assertThat(rowsOf(examples.get(1))).isEqualTo("(33,/logs/web.log,32)");
    assertThat(rowsOf(examples.get(2))).isEqualTo("(200,1) (404,2)");

    call("make_directory", "'inbox'");
    sql.run(examples.get(3));
    InodeId upload = put("upload.part", "first half, ");
    sql.run(examples.get(4));
    assertThat(sql.number("SELECT count(*) FROM received")).isZero();
    root.write(upload, 12, Bytes.utf8("second half"), Stability.UNSTABLE);
    root.fs()
        .rename(
            Caller.ROOT,
            root.fs().root(),
            Name.of("upload.part"),
            at("inbox").id(),
            Name.of("upload"));
    sql.run(examples.get(4));
    sql.run(examples.get(4));
    assertThat(rowsOf("SELECT path, encode(contents, 'escape') FROM received"))
        .isEqualTo("(/inbox/upload,\"first half, second half\")");
  }

  private String rowsOf(String query) {
    return sql.text("SELECT string_agg(result::text, ' ') FROM (" + query + ") result");
  }
}
