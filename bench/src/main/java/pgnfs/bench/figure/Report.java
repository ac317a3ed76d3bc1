package pgnfs.bench.figure;

import static com.google.common.base.Preconditions.checkArgument;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The figures of one experiment. It prints as Markdown. */
public final class Report {
  /** A figure that is in no table. */
  public record Row(String figure, Samples samples) {}

  private static final MathContext DIGITS = new MathContext(3);

  private final List<Row> rows = new ArrayList<>();
  private final List<Table> tables = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  public void add(String figure, double value) {
    add(figure, Samples.of(value));
  }

  public void add(String figure, Samples samples) {
    rows.add(new Row(figure, samples));
  }

  public void add(Table table) {
    tables.add(table);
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

  public List<Table> tables() {
    return List.copyOf(tables);
  }

  /** Returns a later report of the same figures, with this one's samples before its own. */
  public Report then(Report later) {
    checkArgument(
        figures().equals(later.figures()) && tables.size() == later.tables.size(),
        "the experiment has changed since its earlier rounds");
    var joined = new Report();
    for (int i = 0; i < rows.size(); i++) {
      Row row = later.rows.get(i);
      joined.rows.add(new Row(row.figure(), rows.get(i).samples().then(row.samples())));
    }
    for (int i = 0; i < tables.size(); i++) {
      joined.add(tables.get(i).then(later.tables.get(i)));
    }
    joined.notes.addAll(later.notes);
    return joined;
  }

  @Override
  public String toString() {
    return markdown(table -> "");
  }

  String markdown(Function<Table, String> below) {
    List<String> blocks = new ArrayList<>();
    tables.forEach(table -> blocks.add(table.markdown() + below.apply(table)));
    if (!rows.isEmpty()) {
      blocks.add(
          "| Figure | Median | Range | Samples |\n|---|--:|--:|--:|\n"
              + rows.stream().map(Report::line).collect(Collectors.joining()));
    }
    notes.forEach(note -> blocks.add(note + '\n'));
    return String.join("\n", blocks);
  }

  /**
   * Returns the medians of a table's row, or else of the figures whose names end in the key.
   *
   * @param table counted from 1, or 0 if only one table has the row
   */
  List<Double> medians(int table, String key) {
    List<Table> having =
        (table == 0 ? tables : tables.subList(table - 1, table))
            .stream().filter(each -> each.rows().contains(key)).toList();
    checkArgument(having.size() < 2, "several tables have the row %s", key);
    Stream<Samples> found =
        having.isEmpty()
            ? rows.stream().filter(row -> row.figure().endsWith(key)).map(Row::samples)
            : having.get(0).columns().stream()
                .flatMap(column -> having.get(0).cell(key, column).stream())
                .map(Table.Cell::samples);
    return found.map(Samples::median).toList();
  }

  private List<String> figures() {
    return rows.stream().map(Row::figure).toList();
  }

  public static String format(double value) {
    return BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString();
  }

  private static String line(Row row) {
    Samples samples = row.samples();
    int count = samples.values().size();
    return "| %s | %s | %s | %d |\n"
        .formatted(
            row.figure(),
            format(samples.median()),
            count == 1 ? "" : format(samples.min()) + " to " + format(samples.max()),
            count);
  }
}
