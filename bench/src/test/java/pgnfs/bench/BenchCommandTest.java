package pgnfs.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.bench.experiment.Experiment;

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
    assertThat(run("churn", "--publish=no-such-page.md")).isEqualTo(2);
    assertThat(printed()).isEmpty();
  }

  @Test
  void experimentPrintsItsTableAndLeavesNoDatabase(@TempDir Path directory, @TempDir Path results) {
    assertThat(
            run(
                "read-lines",
                "--scale=0.001",
                "--repeats=2",
                "--directory=" + directory,
                "--results=" + results))
        .isZero();
    assertThat(printed())
        .startsWith("## read-lines\n")
        .containsPattern(
            "\\| Counting the lines, MiB/s \\| [\\d.]+ \\| [\\d.]+ to [\\d.]+ \\| 2 \\|");
    assertThat(directory).isEmptyDirectory();
  }

  private int run(String... arguments) {
    return BenchCommand.run(new PrintStream(printed, true, StandardCharsets.UTF_8), arguments);
  }

  private String printed() {
    return printed.toString(StandardCharsets.UTF_8);
  }
}
