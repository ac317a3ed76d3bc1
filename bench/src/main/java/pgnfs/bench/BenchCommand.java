package pgnfs.bench;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.bench.experiment.Experiment;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Result;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;
import pgnfs.embedded.Binaries;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs experiments on new databases and new servers, and prints and keeps their tables. */
@Command(
    name = "pgnfs-bench",
    description = "Measure a whole pgnfs. With no experiment named, list them.",
    sortOptions = false)
public final class BenchCommand implements Callable<Integer> {
  private static final String ALL = "all";
  private static final String ALL_ON_SPEED = "speed";

  @Parameters(
      paramLabel = "EXPERIMENT",
      description =
          "The experiments to run, in this order. 'all' is all but soak,"
              + " and 'speed' is those from nfs-bench to micro.")
  private List<String> names = List.of();

  @Option(
      names = "--scale",
      paramLabel = "FACTOR",
      description = "Multiplies sizes, counts and durations. The default is 1.")
  private double scale = 1;

  @Option(
      names = "--repeats",
      paramLabel = "N",
      description =
          "How often to repeat a short measurement, after warming up (default: mostly 3).")
  private @Nullable Integer repeats;

  @Option(
      names = "--warm-ups",
      paramLabel = "N",
      description = "How many rounds come first and are not counted (default: mostly 1).")
  private @Nullable Integer warmUps;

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
      names = "--one-database",
      description = "Share one database and its servers. It saves time, and spoils the figures.")
  private boolean oneDatabase;

  @Mixin private final ResultOptions results = new ResultOptions();
  @Mixin private final SpeedOptions speed = new SpeedOptions();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final PrintStream out;
  private final List<String> arguments;

  private BenchCommand(PrintStream out, List<String> arguments) {
    this.out = out;
    this.arguments = arguments;
  }

  public static void main(String[] arguments) {
    System.exit(run(System.out, arguments));
  }

  static int run(PrintStream out, String... arguments) {
    return new CommandLine(new BenchCommand(out, List.of(arguments))).execute(arguments);
  }

  @Override
  public Integer call() throws Exception {
    try {
      return perform(experiments());
    } catch (Mistake e) {
      System.err.println(e.getMessage());
      return CommandLine.ExitCode.USAGE;
    }
  }

  private int perform(List<Experiment> experiments) throws Exception {
    if (!Ganesha.isRunning() && experiments.stream().anyMatch(BenchCommand::isOnSpeed)) {
      if (!System.getProperty("user.name").equals("root")) {
        throw new Mistake("The experiments on speed need root, for Ganesha and the Linux client.");
      }
      List<String> again = new ArrayList<>(Tools.java());
      again.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
      again.add(BenchCommand.class.getName());
      again.addAll(arguments);
      return Ganesha.runBeside(again, directory, out);
    }
    if (experiments.isEmpty() && !results.isPublishing()) {
      Experiment.all().forEach(each -> out.printf("%-19s  %s%n", each.name(), each.question()));
    }
    List<String> failed = new ArrayList<>();
    for (List<Experiment> group : byDatabase(experiments)) {
      try {
        performOnOneDatabase(group);
      } catch (Mistake e) {
        throw e;
      } catch (Exception | AssertionError e) {
        // The rest of an hour's run is still worth having.
        e.printStackTrace(out);
        group.forEach(experiment -> failed.add(experiment.name()));
      }
    }
    if (!failed.isEmpty()) {
      out.printf("Failed on the database of %s. No page was changed.%n", String.join(", ", failed));
      return CommandLine.ExitCode.SOFTWARE;
    }
    results.publish(out);
    return CommandLine.ExitCode.OK;
  }

  private List<List<Experiment>> byDatabase(List<Experiment> experiments) {
    List<List<Experiment>> groups = new ArrayList<>();
    String last = null;
    for (Experiment experiment : experiments) {
      String database = oneDatabase ? "" : experiment.database();
      if (!database.equals(last)) {
        groups.add(new ArrayList<>());
      }
      groups.get(groups.size() - 1).add(experiment);
      last = database;
    }
    return groups;
  }

  /** A database is left behind if its experiment fails, so that it can be examined. */
  private void performOnOneDatabase(List<Experiment> experiments) throws Exception {
    Path place = directory.resolve("pgnfs-bench-" + experiments.get(0).database());
    // Marks a database that a measurement has changed, and that no other may start from.
    Path used = place.resolve("measured");
    if (Files.exists(used)) {
      delete(place);
    }
    Stopwatch watch = Stopwatch.createStarted();
    try (Rig rig = Rig.start(place, binaries(), speed.choices())) {
      for (Experiment experiment : experiments) {
        Effort effort = effort(experiment);
        String conditions = conditions(experiment, effort, rig);
        results.check(experiment.name(), conditions);
        if (!isOnSpeed(experiment)) {
          rig.serveWith();
        }
        experiment.fill(rig, effort);
        if (!fillOnly) {
          Files.writeString(used, "");
          var report = new Report();
          experiment.measure(rig, effort, report);
          Report all = results.keep(new Result(experiment.name(), conditions, report));
          out.printf(
              "## %s%n%n%s %s It took %d s.%n%n%s%n",
              experiment.name(),
              experiment.question(),
              conditions,
              watch.elapsed().toSeconds(),
              all);
          watch.reset().start();
        }
      }
    }
    if (fillOnly) {
      out.println("Filled " + place + ".");
    } else {
      delete(place);
    }
  }

  private Effort effort(Experiment experiment) {
    Effort usual = experiment.effort();
    return new Effort(
        scale * usual.scale(),
        requireNonNullElse(repeats, usual.repeats()),
        requireNonNullElse(warmUps, usual.warmUps()));
  }

  private String conditions(Experiment experiment, Effort effort, Rig rig) throws SQLException {
    return "Scale %s, %s%s%s%s."
        .formatted(
            scale,
            rig.describe(),
            effort.warmUps() == 0 ? ", not warmed up" : "",
            oneDatabase ? ", on a shared database" : "",
            isOnSpeed(experiment) ? speed.choices().describe() : "");
  }

  private List<Experiment> experiments() throws Mistake {
    if (!(scale > 0) || requireNonNullElse(repeats, 1) < 1 || requireNonNullElse(warmUps, 0) < 0) {
      throw new Mistake("--scale and --repeats must be above zero, and --warm-ups not below.");
    }
    if (!Experiment.benchRows().containsAll(speed.choices().rows())) {
      throw new Mistake("The rows are " + String.join(", ", Experiment.benchRows()) + ".");
    }
    results.checkPages();
    List<Experiment> experiments = new ArrayList<>();
    for (String name : names) {
      experiments.addAll(
          switch (name) {
            case ALL ->
                Stream.concat(Experiment.onSpeed().stream(), Experiment.onFeatures().stream())
                    .toList();
            case ALL_ON_SPEED -> Experiment.onSpeed();
            default -> List.of(named(name));
          });
    }
    return experiments;
  }

  private static boolean isOnSpeed(Experiment experiment) {
    return Experiment.inTheLab().stream().anyMatch(each -> each.name().equals(experiment.name()));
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

  private static Experiment named(String name) throws Mistake {
    return Experiment.all().stream()
        .filter(experiment -> experiment.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new Mistake("There is no experiment " + name + "."));
  }
}
