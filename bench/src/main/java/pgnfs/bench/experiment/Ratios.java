package pgnfs.bench.experiment;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Table;
import pgnfs.bench.figure.Target;
import pgnfs.bench.rig.Ganesha;

/** Reports figures as most experiments do: as they are, and divided by Ganesha's. */
final class Ratios {
  private Ratios() {}

  static Table toGanesha(Grid grid, String title, String corner) {
    return toGanesha(grid, title, corner, row -> null);
  }

  /** The targets are those of the first column. */
  static Table toGanesha(
      Grid grid, String title, String corner, Function<String, @Nullable Target> targetOfRow) {
    List<String> ratios = new ArrayList<>();
    for (String column : grid.columns()) {
      if (!column.equals(Ganesha.NAME)) {
        ratios.add(grid.divide(column, Ganesha.NAME, ratios.isEmpty() ? targetOfRow : row -> null));
      }
    }
    return grid.table(title, corner, Chart.dots("speed ÷ Ganesha's", ratios));
  }
}
