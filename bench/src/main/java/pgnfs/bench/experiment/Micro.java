package pgnfs.bench.experiment;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.micro.OnDatabase;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;

/** Runs every JMH benchmark. A round is an iteration. */
final class Micro implements Experiment {
  private static final Duration ITERATION = Duration.ofMillis(300);

  /** The compiler needs a few seconds. */
  private static final int ITERATIONS_PER_WARM_UP = 5;

  @Override
  public String name() {
    return "micro";
  }

  @Override
  public String question() {
    return "What do the codecs, extents, look-ups, commits and compression cost by themselves?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    TimeValue time = TimeValue.nanoseconds(effort.time(ITERATION).toNanos());
    var options =
        new OptionsBuilder()
            .param(OnDatabase.URL, rig.lab().address().urlWithPassword())
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.MICROSECONDS)
            // A process for each keeps their compiled code apart, and without warming up there is
            // none.
            .forks(Math.min(1, effort.warmUps()))
            .warmupIterations(ITERATIONS_PER_WARM_UP * effort.warmUps())
            .warmupTime(time)
            .measurementIterations(effort.repeats())
            .measurementTime(time)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    var grid = new Grid();
    for (RunResult run : new Runner(options).run()) {
      List<Double> scores =
          run.getAggregatedResult().getIterationResults().stream()
              .map(iteration -> iteration.getPrimaryResult().getScore())
              .toList();
      grid.put(label(run.getParams()), "µs", new Samples(scores));
    }
    report.add(
        grid.table("The time of one operation", "Benchmark", Chart.dots("µs", grid.columns())));
  }

  private static String label(BenchmarkParams benchmark) {
    return benchmark.getBenchmark().replaceAll(".*\\.(\\w+)Benchmark\\.", "$1.")
        + benchmark.getParamsKeys().stream()
            .filter(key -> !key.equals(OnDatabase.URL))
            .map(key -> " " + key + "=" + benchmark.getParam(key))
            .collect(Collectors.joining());
  }
}
