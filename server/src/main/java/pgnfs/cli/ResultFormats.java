package pgnfs.cli;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import java.io.PrintStream;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.db.UserQuery;
import pgnfs.observe.log.Printable;

/**
 * The forms in which {@code pgnfs sql} prints a result. CSV and JSON are written as rows arrive.
 */
final class ResultFormats {

  private static final Pattern JSON_NUMBER = Pattern.compile("-?\\d.*");

  private ResultFormats() {}

  /** Control characters are escaped, since clients choose the names that end up in a terminal. */
  static UserQuery.Sink table(PrintStream out) {
    return new UserQuery.Sink() {
      private Table table = new Table();

      @Override
      public void begin(List<UserQuery.Column> columns) {
        table = new Table(columns.stream().map(UserQuery.Column::name).toArray(String[]::new));
      }

      @Override
      public void row(List<@Nullable String> values) {
        table.add(
            values.stream().map(value -> value == null ? "" : Printable.text(value)).toArray());
      }

      @Override
      public void end() {
        out.print(table);
      }
    };
  }

  /** As PostgreSQL writes it: a null is nothing, and an empty text is two quotes. */
  static UserQuery.Sink csv(PrintStream out) {
    return new UserQuery.Sink() {
      @Override
      public void begin(List<UserQuery.Column> columns) {
        row(Lists.transform(columns, UserQuery.Column::name));
      }

      @Override
      public void row(List<@Nullable String> values) {
        out.println(values.stream().map(ResultFormats::csvField).collect(Collectors.joining(",")));
      }

      @Override
      public void end() {
        out.flush();
      }
    };
  }

  static UserQuery.Sink json(PrintStream out) {
    return new UserQuery.Sink() {
      private List<UserQuery.Column> columns = List.of();
      private boolean isFirst;

      @Override
      public void begin(List<UserQuery.Column> next) {
        columns = next;
        isFirst = true;
        out.print("[");
      }

      @Override
      public void row(List<@Nullable String> values) {
        var object = new StringJoiner(", ", isFirst ? "\n  {" : ",\n  {", "}");
        for (int i = 0; i < columns.size(); i++) {
          UserQuery.Column column = columns.get(i);
          object.add(jsonString(column.name()) + ": " + jsonValue(column.kind(), values.get(i)));
        }
        out.print(object);
        isFirst = false;
      }

      @Override
      public void end() {
        out.println(isFirst ? "]" : "\n]");
      }
    };
  }

  private static String csvField(@Nullable String value) {
    if (value == null) {
      return "";
    }
    boolean isPlain = !value.isEmpty() && CharMatcher.anyOf(",\"\r\n").matchesNoneOf(value);
    return isPlain ? value : '"' + value.replace("\"", "\"\"") + '"';
  }

  private static String jsonValue(UserQuery.Kind kind, @Nullable String value) {
    if (value == null) {
      return "null";
    }
    return switch (kind) {
      case TEXT -> jsonString(value);
      case NUMBER ->
          JSON_NUMBER.matcher(value).matches() ? value : jsonString(value); // NaN is none.
      case BOOLEAN -> Boolean.toString(value.equals("t"));
      case JSON -> value;
    };
  }

  private static String jsonString(String text) {
    String quoted = text.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"' + Printable.json(quoted.replace("\n", "\\n")) + '"';
  }
}
