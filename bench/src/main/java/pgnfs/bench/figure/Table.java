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
  /** A target applies to the median, and at most one cell of a row has one. */
  public record Cell(String row, String column, Samples samples, @Nullable Target target) {}

  List<String> rows() {
    return cells.stream().map(Cell::row).distinct().toList();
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
      joined.add(
          new Cell(
              cell.row(), cell.column(), earlier.samples().then(cell.samples()), cell.target()));
    }
    return new Table(later.title, later.corner, joined, later.chart);
  }

  String markdown() {
    List<String> columns = cells.stream().map(Cell::column).distinct().toList();
    boolean hasTargets = cells.stream().anyMatch(cell -> cell.target() != null);
    var text = new StringBuilder();
    int rounds = cells.stream().mapToInt(cell -> cell.samples().values().size()).min().orElse(0);
    text.append("%s. %s\n\n".formatted(title, describe(rounds)));
    text.append("| %s | %s |".formatted(corner, String.join(" | ", columns)));
    text.append(hasTargets ? " Floor | Goal | Verdict |\n" : "\n");
    text.append("|---|").append("--:|".repeat(columns.size()));
    text.append(hasTargets ? "--:|--:|---|\n" : "\n");
    for (String row : rows()) {
      text.append("| ").append(row).append(" |");
      for (String column : columns) {
        text.append(' ').append(cell(row, column).map(Table::spread).orElse("")).append(" |");
      }
      text.append(hasTargets ? judgement(row) : "").append('\n');
    }
    return text.toString();
  }

  private String judgement(String row) {
    for (Cell cell : cells) {
      Target target = cell.target();
      if (target != null && cell.row().equals(row)) {
        Double goal = target.goal();
        return " %s | %s | %s |"
            .formatted(
                Report.format(target.floor()),
                goal == null ? "" : Report.format(goal),
                target.verdict(cell.samples().median()));
      }
    }
    return "  |  |  |";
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
