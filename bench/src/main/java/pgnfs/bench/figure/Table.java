package pgnfs.bench.figure;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Figures by row and column, in the order in which they first appear.
 *
 * @param corner what the rows are
 */
public record Table(String title, String corner, List<Cell> cells, @Nullable Chart chart) {
  /** One figure. */
  public record Cell(String row, String column, Samples samples) {}

  List<String> rows() {
    return cells.stream().map(Cell::row).distinct().toList();
  }

  List<String> columns() {
    return cells.stream().map(Cell::column).distinct().toList();
  }

  Optional<Cell> cell(String row, String column) {
    return cells.stream()
        .filter(cell -> cell.row().equals(row) && cell.column().equals(column))
        .findFirst();
  }

  List<Cell> cellsIn(List<String> columns) {
    return cells.stream().filter(cell -> columns.contains(cell.column())).toList();
  }

  /** Returns a later table of the same cells, with this one's samples before its own. */
  Table then(Table later) {
    checkArgument(cells.size() == later.cells.size(), "the table '%s' has changed", title);
    List<Cell> joined = new ArrayList<>();
    for (Cell cell : later.cells) {
      Cell earlier =
          cell(cell.row(), cell.column())
              .orElseThrow(() -> new IllegalArgumentException(cell.row() + " is a new figure"));
      joined.add(new Cell(cell.row(), cell.column(), earlier.samples().then(cell.samples())));
    }
    return new Table(later.title, later.corner, joined, later.chart);
  }

  String markdown() {
    List<String> columns = columns();
    var text = new StringBuilder();
    int rounds = cells.stream().mapToInt(cell -> cell.samples().values().size()).min().orElse(0);
    text.append("%s. %s\n\n".formatted(title, describe(rounds)));
    text.append("| %s | %s |".formatted(corner, String.join(" | ", columns)));
    text.append("\n|---|").append("--:|".repeat(columns.size())).append('\n');
    for (String row : rows()) {
      text.append("| ").append(row).append(" |");
      for (String column : columns) {
        text.append(' ').append(cell(row, column).map(Table::spread).orElse("")).append(" |");
      }
      text.append('\n');
    }
    return text.toString();
  }

  private static String describe(int rounds) {
    return rounds == 1 ? "One round." : "Medians and ranges of " + rounds + " rounds.";
  }

  private static String spread(Cell cell) {
    Samples samples = cell.samples();
    String median = Report.format(samples.median());
    return samples.values().size() == 1
        ? median
        : "%s (%s–%s)"
            .formatted(median, Report.format(samples.min()), Report.format(samples.max()));
  }
}
