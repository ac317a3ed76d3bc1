package pgnfs.bench.experiment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Result;
import pgnfs.bench.figure.Results;
import pgnfs.bench.rig.Choices;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;
import pgnfs.embedded.Binaries;

/** Runs each experiment at a tiny size, where it checks its own work and no figure is judged. */
class ExperimentsTest {
  private static final Effort TINY = new Effort(0.001, 1, 0);
  private static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  @TempDir private static Path directory;
  private static Rig rig;

  @BeforeAll
  static void start() throws IOException {
    var choices = new Choices(Choices.DEFAULT.engines(), List.of(), List.of(), QUICK_START, null);
    rig = Rig.start(directory.resolve("data"), Binaries.installedOrBundled(), choices);
  }

  @AfterAll
  static void stop() throws IOException {
    rig.close();
  }

  static Stream<Named<Experiment>> experiments() {
    return Experiment.onFeatures().stream()
        .map(experiment -> Named.of(experiment.name(), experiment));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("experiments")
  void experimentDoesItsWorkAndHasWhatThePagesQuote(Experiment experiment, @TempDir Path scratch)
      throws Exception {
    var report = new Report();
    rig.serveWith();
    experiment.fill(rig, TINY);
    experiment.measure(rig, TINY, report);
    assertThat(report.rows().size() + report.tables().size()).isPositive();
    assertThat(report.rows())
        .allSatisfy(row -> assertThat(row.samples().min()).as(row.figure()).isPositive());
    var results = new Results(scratch);
    results.put(new Result(experiment.name(), "Tiny.", report));
    List<String> published = new ArrayList<>();
    for (String page : Results.PAGES) {
      Path copy = Files.copy(Tools.inProject(page), scratch.resolve(Path.of(page).getFileName()));
      published.addAll(results.publish(copy));
    }
    assertThat(published).contains(experiment.name());
  }
}
