package pgnfs.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * A statement on one row of a {@link RowList}.
 *
 * @param columns for each parameter, the index of its value in the row
 */
record RowStatement(String text, List<Integer> columns) {
  /** A table, with its columns in the order of a row's values. */
  record Table(String name, List<String> columns, List<String> key) {
    Table(String name, String columns, String key) {
      this(name, split(columns), split(key));
    }

    /** Returns the text of an insert, whose parameters are all the values of some rows. */
    String insert(int rows) {
      String row = "(?" + ", ?".repeat(columns.size() - 1) + ")";
      return "INSERT INTO "
          + name
          + " ("
          + String.join(", ", columns)
          + ") VALUES "
          + String.join(", ", Collections.nCopies(rows, row));
    }

    RowStatement delete() {
      return statement("DELETE FROM %s WHERE %s".formatted(name, each(key, " AND ")), List.of());
    }

    /**
     * Returns an update of some columns.
     *
     * @param condition has %s for the comparison of the key
     */
    RowStatement update(String changing, String condition) {
      List<String> set = split(changing);
      return statement(
          "UPDATE %s SET %s WHERE %s"
              .formatted(name, each(set, ", "), condition.formatted(each(key, " AND "))),
          set);
    }

    private RowStatement statement(String text, List<String> beforeKey) {
      List<Integer> indexes =
          Stream.concat(beforeKey.stream(), key.stream()).map(columns::indexOf).toList();
      checkArgument(!indexes.contains(-1), "a column is unknown in %s", text);
      return new RowStatement(text, indexes);
    }

    private static String each(List<String> names, String separator) {
      return names.stream().map(column -> column + " = ?").collect(joining(separator));
    }

    private static List<String> split(String names) {
      return Splitter.on(',').trimResults().splitToList(names);
    }
  }
}
