package pgnfs.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgnfs.bench.experiment.Experiment;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.embedded.Binaries;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** Runs experiments, each on a new database and a new server, and prints a table for each. */
@Command(
    name = "pgnfs-bench",
    description = "Measure a whole pgnfs. With no experiment named, list them.",
    sortOptions = false)
public final class BenchCommand implements Callable<Integer> {
  @Parameters(paramLabel = "EXPERIMENT", description = "The experiments to run, in this order.")
  private List<Experiment> experiments = List.of();

  @Option(
      names = "--scale",
      paramLabel = "FACTOR",
      description =
          "Multiplies sizes, counts and durations. The bounds are meant for 1, the default.")
  private double scale = 1;

  @Option(
      names = "--repeats",
      paramLabel = "N",
      description = "How often to repeat a short measurement, after warming up (default: 5).")
  private int repeats = 5;

  @Option(
      names = "--directory",
      paramLabel = "DIR",
      description = "Where to put the databases, which should be on a disk (default: /var/tmp).")
  private Path directory = Path.of("/var/tmp");

  @Option(
      names = "--postgres-bin",
      paramLabel = "DIR",
      description = "PostgreSQL's programs, or 'bundled' (default: installed ones, else bundled).")
  private @Nullable String programs;

  @Option(
      names = "--fill-only",
      description = "Only store what the experiments start from, and keep it for the next run.")
  private boolean fillOnly;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final PrintStream out;

  private BenchCommand(PrintStream out) {
    this.out = out;
  }

  public static void main(String[] arguments) {
    System.exit(run(System.out, arguments));
  }

  static int run(PrintStream out, String... arguments) {
    return new CommandLine(new BenchCommand(out))
        .registerConverter(Experiment.class, BenchCommand::named)
        .execute(arguments);
  }

  @Override
  public Integer call() throws Exception {
    if (!(scale > 0) || repeats < 1) {
      System.err.println("--scale and --repeats must be above zero.");
      return CommandLine.ExitCode.USAGE;
    }
    if (experiments.isEmpty()) {
      Experiment.all().forEach(each -> out.printf("%-17s%s%n", each.name(), each.question()));
    }
    for (Experiment experiment : experiments) {
      perform(experiment);
    }
    return CommandLine.ExitCode.OK;
  }

  /** A database is left behind if its experiment fails, so that it can be examined. */
  private void perform(Experiment experiment) throws Exception {
    Path place = directory.resolve("pgnfs-bench-" + experiment.name());
    // Marks a database that a measurement has changed, and that no other may start from.
    Path used = place.resolve("measured");
    if (Files.exists(used)) {
      delete(place);
    }
    var effort = new Effort(scale, repeats);
    try (Rig rig = Rig.start(place, binaries())) {
      experiment.fill(rig, effort);
      if (fillOnly) {
        out.println("Filled " + place + ".");
        return;
      }
      Files.createFile(used);
      var report = new Report();
      experiment.measure(rig, effort, report);
      out.printf(
          "## %s%n%n%s Scale %s, %s.%n%n%s%n",
          experiment.name(), experiment.question(), scale, rig.describe(), report);
    }
    delete(place);
  }

  private Binaries binaries() {
    if (programs == null) {
      return Binaries.installedOrBundled();
    }
    return programs.equals("bundled") ? Binaries.bundled() : Binaries.in(Path.of(programs));
  }

  private static void delete(Path place) throws IOException {
    MoreFiles.deleteRecursively(place, RecursiveDeleteOption.ALLOW_INSECURE);
  }

  private static Experiment named(String name) {
    return Experiment.all().stream()
        .filter(experiment -> experiment.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new TypeConversionException("there is no experiment " + name));
  }
}
