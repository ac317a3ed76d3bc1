package pgnfs.bench.experiment;

import java.util.ArrayList;
import java.util.List;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Table;
import pgnfs.bench.rig.Ganesha;

/** Reports figures as most experiments do: as they are, and divided by Ganesha's. */
final class Ratios {
  private Ratios() {}

  static Table toGanesha(Grid grid, String title, String corner) {
    List<String> ratios = new ArrayList<>();
    for (String column : grid.columns()) {
      if (!column.equals(Ganesha.NAME)) {
        ratios.add(grid.divide(column, Ganesha.NAME));
      }
    }
    return grid.table(title, corner, Chart.dots("speed ÷ Ganesha's", ratios));
  }
}
