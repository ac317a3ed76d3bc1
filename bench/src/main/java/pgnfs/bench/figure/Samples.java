package pgnfs.bench.figure;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.Quantiles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Repeated measurements of one thing, in the order in which they were taken. */
public record Samples(List<Double> values) {
  /** Takes one measurement. */
  @FunctionalInterface
  public interface Trial {
    double run() throws Exception;
  }

  /** Work to be timed. */
  @FunctionalInterface
  public interface Work {
    void run() throws Exception;
  }

  public Samples {
    values = List.copyOf(values);
    checkArgument(
        !values.isEmpty() && values.stream().allMatch(Double::isFinite),
        "not measured: %s",
        values);
  }

  public static Samples of(double value) {
    return new Samples(List.of(value));
  }

  public static Samples take(int count, Trial trial) throws Exception {
    List<Double> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      values.add(trial.run());
    }
    return new Samples(values);
  }

  public static double seconds(Work work) throws Exception {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  public static double millis(Work work) throws Exception {
    return seconds(work) * 1e3;
  }

  /** Averages several figures, round by round. */
  public static Samples geometricMean(List<Samples> figures) {
    return new Samples(
        IntStream.range(0, figures.get(0).values.size())
            .mapToDouble(
                round ->
                    figures.stream().mapToDouble(each -> Math.log(each.values.get(round))).sum())
            .mapToObj(sum -> Math.exp(sum / figures.size()))
            .toList());
  }

  Samples then(Samples later) {
    return new Samples(Stream.concat(values.stream(), later.values.stream()).toList());
  }

  public double median() {
    return Quantiles.median().compute(values);
  }

  public double min() {
    return Collections.min(values);
  }

  public double max() {
    return Collections.max(values);
  }

  public Samples slice(int from, int to) {
    return new Samples(values.subList(from, to));
  }

  /** Divides each sample by the one of the same round, so that the machine's drift cancels. */
  public Samples over(Samples others) {
    checkArgument(values.size() == others.values.size(), "the rounds differ");
    return new Samples(
        IntStream.range(0, values.size())
            .mapToObj(i -> values.get(i) / others.values.get(i))
            .toList());
  }
}
