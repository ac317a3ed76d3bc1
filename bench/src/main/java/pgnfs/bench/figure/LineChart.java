package pgnfs.bench.figure;

import java.util.List;

/** Draws a chart of {@link Chart.Kind#LINES}. Every column must have every row. */
final class LineChart {
  private static final int LEFT = 80;
  private static final int RIGHT = Svg.WIDTH - 24;
  private static final int TOP = Svg.TOP + 8;
  private static final int BOTTOM = 360;

  /** Keeps the whiskers of one row from hiding each other. */
  private static final int SERIES_SHIFT = 3;

  private final Table table;
  private final Chart chart;
  private final List<String> rows;
  private final Axis axis;
  private final Svg svg;

  LineChart(Table table, Chart chart) {
    this.table = table;
    this.chart = chart;
    rows = table.rows();
    axis =
        Axis.fromZero(
            table.cellsIn(chart.columns()).stream()
                .mapToDouble(cell -> cell.samples().max())
                .max()
                .orElseThrow());
    svg = new Svg(table.title(), BOTTOM + 48);
  }

  String draw() {
    svg.explainSeries(chart.columns());
    for (double tick : axis.ticks()) {
      svg.line(LEFT, y(tick), RIGHT, y(tick), tick == 0 ? Svg.INK : Svg.FAINT, 1);
      svg.write(LEFT - 8, y(tick), "end", Report.format(tick));
    }
    svg.writeUpward(Svg.MARGIN + 8, (TOP + BOTTOM) / 2.0, chart.axis());
    for (int row = 0; row < rows.size(); row++) {
      svg.write(x(row), BOTTOM + 12, "middle", rows.get(row));
    }
    svg.write((LEFT + RIGHT) / 2.0, BOTTOM + 32, "middle", table.corner());
    for (int series = 0; series < chart.columns().size(); series++) {
      drawSeries(series);
    }
    return svg.toString();
  }

  private void drawSeries(int series) {
    String column = chart.columns().get(series);
    String colour = Svg.colour(series);
    double shift = SERIES_SHIFT * (series - (chart.columns().size() - 1) / 2.0);
    List<Samples> points =
        rows.stream().map(row -> table.cell(row, column).orElseThrow().samples()).toList();
    for (int row = 0; row < points.size(); row++) {
      Samples point = points.get(row);
      double x = x(row) + shift;
      if (row > 0) {
        svg.line(
            x(row - 1) + shift, y(points.get(row - 1).median()), x, y(point.median()), colour, 1.5);
      }
      svg.line(x, y(point.min()), x, y(point.max()), colour, 1);
      svg.dot(x, y(point.median()), colour);
    }
  }

  private double x(int row) {
    return LEFT + (row + 0.5) * (RIGHT - LEFT) / rows.size();
  }

  private double y(double value) {
    return BOTTOM - axis.place(value) * (BOTTOM - TOP);
  }
}
