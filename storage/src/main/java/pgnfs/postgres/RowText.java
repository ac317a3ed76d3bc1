package pgnfs.postgres;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.Bytes;
import pgnfs.tree.Extent;

/**
 * Builds the text of an array of rows, which the database reads as one of its tables' row types.
 * Values are numbers, plain words and hexadecimal bytes, so none can hold a delimiter.
 */
final class RowText {
  private final StringBuilder text = new StringBuilder();

  /** Starts the next row with its first column. */
  RowText row(long first) {
    text.append(text.isEmpty() ? "{\"(" : ")\",\"(").append(first);
    return this;
  }

  RowText add(long value) {
    text.append(',').append(value);
    return this;
  }

  RowText addWord(String word) {
    text.append(',').append(word);
    return this;
  }

  RowText addOrNull(@Nullable Long value) {
    text.append(',').append(value == null ? "" : value.toString());
    return this;
  }

  /** Adds bytes, or null for none. The array and the row each take half of the backslashes. */
  RowText add(Bytes bytes) {
    text.append(bytes.isEmpty() ? "," : ",\\\\\\\\x" + bytes.toHex());
    return this;
  }

  /** Adds a whole row of the table {@code extent}. */
  void addExtent(long volume, long inode, Extent extent, long since) {
    row(volume)
        .add(inode)
        .add(extent.start())
        .add(extent.blob())
        .add(extent.length())
        .add(extent.blobOffset())
        .add(since);
  }

  /** Returns the array, or null if it has no row. */
  @Nullable String build() {
    return text.isEmpty() ? null : text + ")\"}";
  }
}
