package pgnfs.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.bench.experiment.Experiment;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Result;
import pgnfs.bench.figure.Results;
import pgnfs.bench.figure.Table;
import pgnfs.bench.rig.Tools;

/**
 * Runs every experiment on speed once, at a tiny size, in one command that also fills copies of the
 * pages. Each checks its own work, and no figure is judged.
 */
class SpeedTest {
  private static final List<String> NEEDED =
      List.of(
          "/usr/bin/ganesha.nfsd",
          "/usr/include/nfsc/libnfs.h",
          "/usr/bin/linux.uml",
          "/usr/bin/git",
          "/usr/bin/make");

  @TempDir private static Path directory;
  private static final ByteArrayOutputStream PRINTED = new ByteArrayOutputStream();
  private static Results results;

  @BeforeAll
  @Timeout(600)
  static void run() throws IOException {
    boolean isPossible =
        System.getProperty("user.name").equals("root")
            && NEEDED.stream().map(Path::of).allMatch(Files::exists);
    if (!isPossible && System.getenv("PGNFS_TEST_SKIP_NOTHING") == null) {
      System.err.println("Skipped the experiments on speed, which need root and " + NEEDED + ".");
      Assumptions.abort();
    }
    for (String page : Results.PAGES) {
      Files.copy(Tools.inProject(page), directory.resolve(Path.of(page).getFileName()));
    }
    results = new Results(directory.resolve("results"));
    int status =
        BenchCommand.run(
            new PrintStream(PRINTED, true, StandardCharsets.UTF_8),
            "speed",
            "soak",
            "--scale=0.001",
            "--repeats=1",
            "--warm-ups=0",
            "--one-database",
            "--java-option=-XX:TieredStopAtLevel=1",
            "--java-option=-XX:+UseSerialGC",
            "--directory=" + directory,
            "--results=" + directory.resolve("results"),
            "--publish",
            "--page=" + directory.resolve("README.md"),
            "--page=" + directory.resolve("performance.md"),
            "--page=" + directory.resolve("RESULTS.md"));
    assertThat(status).as(PRINTED.toString(StandardCharsets.UTF_8)).isZero();
  }

  static Stream<String> names() {
    return Experiment.inTheLab().stream().map(Experiment::name);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("names")
  void experimentDoesItsWorkAndHasItsPlaceInTheResults(String name) throws IOException {
    Result result = results.find(name).orElseThrow();
    Report report = result.report();
    assertThat(
            Stream.concat(
                report.rows().stream().map(Report.Row::samples),
                report.tables().stream()
                    .flatMap(table -> table.cells().stream())
                    .map(Table.Cell::samples)))
        .isNotEmpty()
        .allSatisfy(samples -> assertThat(samples.median()).isPositive());
    assertThat(directory.resolve("RESULTS.md"))
        .content(StandardCharsets.UTF_8)
        .contains("<!-- results of " + name + " -->\n" + result.conditions());
  }

  @Test
  void commandPrintsTheTablesAndLeavesNoDatabase() {
    assertThat(PRINTED.toString(StandardCharsets.UTF_8))
        .startsWith("## nfs-bench\n")
        .contains("| stream-write, MiB/s | ");
    assertThat(directory).isDirectoryNotContaining("glob:**/pgnfs-bench-*");
  }

  /** Counts, unlike times, are the same on any machine. */
  @Test
  void changeOnWarmCachesTakesOneRoundTrip() throws IOException {
    assertThat(results.find("round-trips").orElseThrow().report().rows())
        .filteredOn(row -> row.figure().contains("warm"))
        .isNotEmpty()
        .allSatisfy(row -> assertThat(row.samples().min()).as(row.figure()).isOne());
  }
}
