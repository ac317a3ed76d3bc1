package pgnfs.bench.experiment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Choices;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.embedded.Binaries;

/**
 * Runs each experiment at a tiny size, where it checks its own work and its bounds mean nothing.
 */
class ExperimentsTest {
  private static final Effort TINY = new Effort(0.001, 1, 1);

  @TempDir private static Path directory;
  private static Rig rig;

  @BeforeAll
  static void start() throws IOException {
    rig = Rig.start(directory.resolve("data"), Binaries.installedOrBundled(), Choices.DEFAULT);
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
  void experimentDoesItsWork(Experiment experiment) throws Exception {
    var report = new Report();
    experiment.fill(rig, TINY);
    experiment.measure(rig, TINY, report);
    assertThat(report.rows().size() + report.tables().size()).isPositive();
    assertThat(report.rows())
        .filteredOn(row -> row.bound() != null)
        .allSatisfy(row -> assertThat(row.samples().min()).as(row.figure()).isPositive());
  }
}
