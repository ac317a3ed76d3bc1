package pgnfs.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgnfs.bench.experiment.Experiment;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Result;
import pgnfs.bench.figure.Results;
import pgnfs.bench.rig.Tools;
import picocli.CommandLine.Option;

/** The flags that say where results go, and the keeping of them. */
final class ResultOptions {
  @Option(
      names = "--results",
      paramLabel = "DIR",
      description = "Where runs gather their samples, tables and charts (default: bench/results).")
  private Path directory = Tools.inProject("bench/results");

  @Option(
      names = "--add",
      description = "Add these rounds to an experiment's earlier ones, and do not replace them.")
  private boolean add;

  @Option(names = "--publish", description = "Put the gathered results into the pages.")
  private boolean publish;

  @Option(
      names = "--page",
      paramLabel = "FILE",
      description = "A page for --publish (default: the README, performance.md and RESULTS.md).")
  private List<Path> pages = Results.PAGES.stream().map(Tools::inProject).toList();

  boolean isPublishing() {
    return publish;
  }

  void checkPages() throws Mistake {
    for (Path page : pages) {
      if (publish && !Files.isRegularFile(page)) {
        throw new Mistake("There is no file " + page + ".");
      }
    }
  }

  /** Throws if a measurement under these conditions could not be kept. */
  void check(String name, String conditions) throws IOException, Mistake {
    Optional<Result> other =
        earlier(name).filter(result -> !result.conditions().equals(conditions));
    if (other.isPresent()) {
      throw new Mistake(
          "The rounds of %s cannot be added up.%nBefore: %s%nNow:    %s"
              .formatted(name, other.get().conditions(), conditions));
    }
  }

  /** Returns all that is now known of the experiment. */
  Report keep(Result result) throws IOException {
    Report report =
        earlier(result.name())
            .map(old -> old.report().then(result.report()))
            .orElse(result.report());
    var results = new Results(directory);
    results.put(new Result(result.name(), result.conditions(), report));
    results.summarize(Experiment.all().stream().map(Experiment::name).toList());
    return report;
  }

  void publish(PrintStream out) throws IOException {
    for (Path page : publish ? pages : List.<Path>of()) {
      Set<String> filled = new Results(directory).publish(page);
      out.printf(
          "Put into %s: %s.%n", page, filled.isEmpty() ? "nothing" : String.join(", ", filled));
    }
  }

  private Optional<Result> earlier(String name) throws IOException {
    return add ? new Results(directory).find(name) : Optional.empty();
  }
}
