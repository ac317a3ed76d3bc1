package pgnfs.bench.figure;

import java.util.List;

/**
 * How some columns of a table are drawn. Each is a series, with a mark at its medians and a whisker
 * over its ranges.
 *
 * @param axis what the figures are
 */
public record Chart(Kind kind, String axis, List<String> columns) {
  /** The shapes that a chart can have. */
  public enum Kind {
    /** One band for each row, on a logarithmic axis. Every sample must be above zero. */
    DOTS,
    /** For rows that are the steps of one quantity, on an axis from zero. */
    LINES
  }

  public static Chart dots(String axis, List<String> columns) {
    return new Chart(Kind.DOTS, axis, columns);
  }

  public static Chart lines(String axis, List<String> columns) {
    return new Chart(Kind.LINES, axis, columns);
  }

  String draw(Table table) {
    return switch (kind) {
      case DOTS -> new DotChart(table, this).draw();
      case LINES -> new LineChart(table, this).draw();
    };
  }
}
