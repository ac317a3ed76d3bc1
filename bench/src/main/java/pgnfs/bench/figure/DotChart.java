package pgnfs.bench.figure;

import java.util.DoubleSummaryStatistics;
import java.util.List;

/** Draws a chart of {@link Chart.Kind#DOTS}. Half and double are equally far from 1 on it. */
final class DotChart {
  private static final int SERIES_HEIGHT = 7;
  private static final int RIGHT = Svg.WIDTH - 40;

  private final Table table;
  private final Chart chart;
  private final Axis axis;
  private final double left;
  private final double rowHeight;
  private final double bottom;
  private final Svg svg;

  DotChart(Table table, Chart chart) {
    this.table = table;
    this.chart = chart;
    var span = new DoubleSummaryStatistics();
    for (Table.Cell cell : table.cellsIn(chart.columns())) {
      cell.samples().values().forEach(span::accept);
    }
    axis = Axis.logarithmic(span.getMin(), span.getMax());
    int letters = table.rows().stream().mapToInt(String::length).max().orElseThrow();
    left = 2 * Svg.MARGIN + letters * Svg.LETTER_WIDTH;
    rowHeight = SERIES_HEIGHT * (chart.columns().size() + 2);
    bottom = Svg.TOP + rowHeight * table.rows().size();
    svg = new Svg(table.title(), bottom + 48);
  }

  String draw() {
    svg.explainSeries(chart.columns());
    List<String> rows = table.rows();
    for (int row = 0; row < rows.size(); row += 2) {
      svg.band(Svg.TOP + row * rowHeight, rowHeight);
    }
    for (double tick : axis.ticks()) {
      svg.line(x(tick), Svg.TOP, x(tick), bottom, Svg.FAINT, 1);
      svg.write(x(tick), bottom + 12, "middle", Report.format(tick));
    }
    svg.write((left + RIGHT) / 2, bottom + 32, "middle", chart.axis() + " (logarithmic)");
    for (int row = 0; row < rows.size(); row++) {
      drawRow(rows.get(row), Svg.TOP + row * rowHeight);
    }
    return svg.toString();
  }

  private void drawRow(String row, double top) {
    svg.write(left - 10, top + rowHeight / 2, "end", row);
    for (int series = 0; series < chart.columns().size(); series++) {
      double y = top + SERIES_HEIGHT * (series + 1.5);
      String colour = Svg.colour(series);
      table.cell(row, chart.columns().get(series)).ifPresent(cell -> drawCell(cell, y, colour));
    }
  }

  private void drawCell(Table.Cell cell, double y, String colour) {
    Samples samples = cell.samples();
    svg.line(x(samples.min()), y, x(samples.max()), y, colour, 1.5);
    svg.dot(x(samples.median()), y, colour);
  }

  private double x(double value) {
    return left + axis.place(value) * (RIGHT - left);
  }
}
