package pgnfs.bench.figure;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A table in the making. The nth sample of every cell is from the same round. */
public final class Grid {
  /** One side's turn. It returns its figures by row. */
  @FunctionalInterface
  public interface Turn<S> {
    Map<String, Double> take(S side) throws Exception;
  }

  private final List<Table.Cell> cells = new ArrayList<>();

  /** Lets sides take turns as {@link Rounds} does. Each is a column, named by its toString. */
  public static <S> Grid alternate(int warmUps, int repeats, List<S> sides, Turn<S> turn)
      throws Exception {
    SetMultimap<String, S> sidesByRow = LinkedHashMultimap.create();
    List<Rounds.Side> turns = new ArrayList<>();
    for (S side : sides) {
      turns.add(
          rounds -> {
            Map<String, Double> figures = turn.take(side);
            figures.keySet().forEach(row -> sidesByRow.put(row, side));
            figures.forEach((row, value) -> rounds.note(row + '\n' + side, value));
          });
    }
    Rounds rounds = Rounds.alternate(warmUps, repeats, turns);
    var grid = new Grid();
    sidesByRow.forEach(
        (row, side) -> grid.put(row, side.toString(), rounds.get(row + '\n' + side)));
    return grid;
  }

  public void put(String row, String column, Samples samples) {
    cells.add(new Table.Cell(row, column, samples));
  }

  public Samples get(String row, String column) {
    return cells.stream()
        .filter(cell -> cell.row().equals(row) && cell.column().equals(column))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("not measured: " + row + ", " + column))
        .samples();
  }

  public List<String> rows() {
    return cells.stream().map(Table.Cell::row).distinct().toList();
  }

  public List<String> columns() {
    return cells.stream().map(Table.Cell::column).distinct().toList();
  }

  /** Returns the rows that start with a prefix, named without it. */
  public Grid part(String prefix) {
    var part = new Grid();
    for (Table.Cell cell : cells) {
      if (cell.row().startsWith(prefix)) {
        part.put(cell.row().substring(prefix.length()), cell.column(), cell.samples());
      }
    }
    return part;
  }

  /** Adds the column of one divided by another, round by round, and returns its name. */
  public String divide(String column, String by) {
    String name = column + " ÷ " + by;
    rows().forEach(row -> put(row, name, get(row, column).over(get(row, by))));
    return name;
  }

  public Table table(String title, String corner, @Nullable Chart chart) {
    return new Table(title, corner, List.copyOf(cells), chart);
  }
}
