package pgnfs.bench.figure;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The figures of one experiment. It prints as a table in Markdown. */
public final class Report {
  /** A bound applies to the median. */
  public record Row(String figure, Samples samples, @Nullable Bound bound) {}

  private static final MathContext DIGITS = new MathContext(3);

  private final List<Row> rows = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  public void add(String figure, double value) {
    add(figure, Samples.of(value));
  }

  public void add(String figure, Samples samples) {
    rows.add(new Row(figure, samples, null));
  }

  public void add(String figure, double value, Bound bound) {
    add(figure, Samples.of(value), bound);
  }

  public void add(String figure, Samples samples, Bound bound) {
    rows.add(new Row(figure, samples, bound));
  }

  /** Adds a sentence below the table. */
  public void note(String sentence) {
    notes.add(sentence);
  }

  /** Lists every sample below the table, for a figure whose trend matters. */
  public void series(String figure, Samples samples) {
    note(
        figure
            + ": "
            + samples.values().stream().map(Report::format).collect(Collectors.joining(" "))
            + ".");
  }

  public List<Row> rows() {
    return List.copyOf(rows);
  }

  @Override
  public String toString() {
    var text =
        new StringBuilder("| Figure | Median | Range | Samples | Bound |\n|---|--:|--:|--:|---|\n");
    rows.forEach(row -> text.append(line(row)));
    notes.forEach(note -> text.append('\n').append(note).append('\n'));
    return text.toString();
  }

  static String format(double value) {
    return BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString();
  }

  private static String line(Row row) {
    Samples samples = row.samples();
    int count = samples.values().size();
    Bound bound = row.bound();
    return "| %s | %s | %s | %d | %s |\n"
        .formatted(
            row.figure(),
            format(samples.median()),
            count == 1 ? "" : format(samples.min()) + " to " + format(samples.max()),
            count,
            bound == null ? "" : bound + (bound.admits(samples.median()) ? ": met" : ": MISSED"));
  }
}
