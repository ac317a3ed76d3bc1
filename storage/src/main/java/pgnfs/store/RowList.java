package pgnfs.store;

import com.google.common.base.Joiner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.db.Sql;
import pgnfs.model.Extent;

/** Rows of one of the database's row types, each with its values in the order of the columns. */
public final class RowList {
  private final List<List<Object>> rows = new ArrayList<>();
  private List<Object> last = List.of();

  /** Starts the next row with its first column. */
  public RowList row(long first) {
    last = new ArrayList<>();
    rows.add(last);
    return add(first);
  }

  public RowList add(long value) {
    return addOrNull(value);
  }

  public RowList addWord(String word) {
    last.add(word);
    return this;
  }

  public RowList addOrNull(@Nullable Long value) {
    last.add(value == null ? "" : value);
    return this;
  }

  /** Adds bytes, or null for none. */
  public RowList add(Bytes bytes) {
    last.add(bytes.isEmpty() ? "" : bytes);
    return this;
  }

  /** Adds a whole row of the table {@code extent}. */
  public void addExtent(long volume, long inode, Extent extent, long since) {
    row(volume).add(inode).add(extent.start()).add(extent.blob());
    add(extent.length()).add(extent.blobOffset()).add(since);
  }

  /** Returns the text of an array of numbers, or null if there are none. */
  public static @Nullable String arrayOf(Collection<Long> numbers) {
    return numbers.isEmpty() ? null : "{" + Joiner.on(',').join(numbers) + "}";
  }

  /** Returns the text of an array of one column's values, or null if there is no row. */
  @Nullable String column(int index) {
    var text = new StringJoiner(",", "{", "}");
    for (List<Object> row : rows) {
      Object value = row.get(index);
      text.add(
          value instanceof Bytes bytes
              ? "\\\\x" + bytes.toHex()
              : value.equals("") ? "NULL" : value.toString());
    }
    return rows.isEmpty() ? null : text.toString();
  }

  /**
   * Returns the text of an array of the rows, or null if there is none. Values are numbers, plain
   * words and hexadecimal bytes, so none can hold a delimiter.
   */
  public @Nullable String toText() {
    var text = new StringBuilder();
    for (List<Object> row : rows) {
      // The array and the row each take half of the backslashes.
      append(text.append(text.isEmpty() ? "{\"" : ",\""), row, "\\\\\\\\x").append('"');
    }
    return rows.isEmpty() ? null : text.append('}').toString();
  }

  /** Returns the text of one row. */
  static String textOf(List<Object> row) {
    return append(new StringBuilder(), row, "\\\\x").toString();
  }

  private static StringBuilder append(StringBuilder text, List<Object> row, String hexPrefix) {
    char delimiter = '(';
    for (Object value : row) {
      text.append(delimiter);
      delimiter = ',';
      if (value instanceof Long number) {
        text.append(number.longValue());
      } else if (value instanceof Bytes bytes) {
        text.append(hexPrefix).append(bytes.toHex());
      } else if (!(value instanceof Sql.Null)) {
        text.append(value);
      }
    }
    return text.append(')');
  }
}
