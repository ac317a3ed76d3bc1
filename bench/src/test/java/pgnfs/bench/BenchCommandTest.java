package pgnfs.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.bench.experiment.Experiment;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Result;
import pgnfs.bench.figure.Results;

/** The command, from its arguments to its table. */
class BenchCommandTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @Test
  void withNoNameItListsTheExperiments() {
    assertThat(run()).isZero();
    assertThat(printed()).hasLineCount(Experiment.all().size()).contains("million-files", "churn");
  }

  @Test
  void mistakeStopsItBeforeAnyExperimentRuns() {
    assertThat(run("churn", "chrun")).isEqualTo(2);
    assertThat(run("churn", "--scale=0")).isEqualTo(2);
    assertThat(run("nfs-bench", "--row=lsit")).isEqualTo(2);
    assertThat(run("churn", "--publish", "--page=no-such-page.md")).isEqualTo(2);
    assertThat(printed()).isEmpty();
  }

  @Test
  void failureDoesNotStopTheRunButChangesNoPage(@TempDir Path directory) throws IOException {
    String old = "| Old | 7 | <!-- x: Rate -->\n";
    Path page = Files.writeString(directory.resolve("page.md"), old);
    var report = new Report();
    report.add("Rate", 8);
    new Results(directory).put(new Result("x", "Here.", report));

    int status =
        run(
            "churn",
            "mirror",
            "--directory=" + page, // No database can be made in a file.
            "--results=" + directory,
            "--publish",
            "--page=" + page);

    assertThat(status).isOne();
    assertThat(printed()).contains("Failed on the database of churn, mirror.");
    assertThat(page).hasContent(old);
  }

  private int run(String... arguments) {
    return BenchCommand.run(new PrintStream(printed, true, StandardCharsets.UTF_8), arguments);
  }

  private String printed() {
    return printed.toString(StandardCharsets.UTF_8);
  }
}
