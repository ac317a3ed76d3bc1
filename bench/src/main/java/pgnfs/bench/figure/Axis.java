package pgnfs.bench.figure;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** The round values that mark an axis. The first and the last are its ends. */
record Axis(List<Double> ticks, DoubleUnaryOperator scale) {
  private static final int MAX_TICKS = 12;

  /** The ticks within one power of ten, from the most to the fewest. */
  private static final List<List<Double>> DECADES =
      List.of(List.of(1.0, 1.5, 2.0, 3.0, 5.0, 7.0), List.of(1.0, 2.0, 5.0), List.of(1.0));

  /** Its ends lie beyond the values. */
  static Axis logarithmic(double least, double most) {
    checkArgument(least > 0, "%s has no place on a logarithmic axis", least);
    List<Double> ticks = List.of();
    for (List<Double> decade : DECADES) {
      List<Double> all = round(decade, least, most);
      int first = (int) all.stream().filter(tick -> tick < least).count() - 1;
      int last = (int) all.stream().filter(tick -> tick <= most).count();
      ticks = all.subList(first, last + 1);
      if (ticks.size() <= MAX_TICKS) {
        break;
      }
    }
    return new Axis(ticks, Math::log);
  }

  static Axis fromZero(double most) {
    double least = (most > 0 ? most : 1) / (MAX_TICKS / 2.0);
    double step =
        round(DECADES.get(1), least, least).stream()
            .filter(value -> value >= least)
            .findFirst()
            .orElseThrow();
    return new Axis(
        IntStream.rangeClosed(0, (int) (most / step) + 1).mapToObj(i -> i * step).toList(),
        value -> value);
  }

  /** Returns how far along the axis a value is, from 0 to 1. */
  double place(double value) {
    double start = scale.applyAsDouble(ticks.get(0));
    double end = scale.applyAsDouble(ticks.get(ticks.size() - 1));
    return (scale.applyAsDouble(value) - start) / (end - start);
  }

  private static List<Double> round(List<Double> decade, double least, double most) {
    return IntStream.rangeClosed((int) Math.log10(least) - 2, (int) Math.log10(most) + 1)
        .boxed()
        .flatMap(power -> decade.stream().map(digits -> digits * Math.pow(10, power)))
        .toList();
  }
}
