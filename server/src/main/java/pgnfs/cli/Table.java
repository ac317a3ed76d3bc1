package pgnfs.cli;

import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Text in columns, each as wide as its widest cell. */
final class Table {
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;

  Table(String... headings) {
    widths = new int[headings.length];
    add((Object[]) headings);
  }

  void add(Object... cells) {
    List<String> row = Stream.of(cells).map(String::valueOf).toList();
    Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
    rows.add(row);
  }

  @Override
  public String toString() {
    return rows.stream().map(this::line).collect(Collectors.joining());
  }

  private String line(List<String> row) {
    return IntStream.range(0, widths.length)
            .mapToObj(column -> Strings.padEnd(row.get(column), widths[column], ' '))
            .collect(Collectors.joining("  "))
            .stripTrailing()
        + "\n";
  }
}
