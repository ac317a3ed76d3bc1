package pgnfs.store;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.model.Extent;

/**
 * Builds the text of an array of one of the database's row types. Values are numbers, plain words
 * and hexadecimal bytes, so none can hold a delimiter.
 */
public final class RowList {
  private final StringBuilder text = new StringBuilder();

  /** Starts the next row with its first column. The others follow in their order. */
  public RowList row(long first) {
    text.append(text.isEmpty() ? "{\"(" : ")\",\"(").append(first);
    return this;
  }

  public RowList add(long value) {
    text.append(',').append(value);
    return this;
  }

  public RowList addWord(String word) {
    text.append(',').append(word);
    return this;
  }

  public RowList addOrNull(@Nullable Long value) {
    return value == null ? addWord("") : add(value);
  }

  /** Adds bytes, or null for none. The array and the row each take half of the backslashes. */
  public RowList add(Bytes bytes) {
    return addWord(bytes.isEmpty() ? "" : "\\\\\\\\x" + bytes.toHex());
  }

  /** Adds a whole row of the table {@code extent}. */
  public void addExtent(long volume, long inode, Extent extent, long since) {
    row(volume).add(inode).add(extent.start()).add(extent.blob());
    add(extent.length()).add(extent.blobOffset()).add(since);
  }

  /** Returns the array, or null if it has no row. */
  public @Nullable String toText() {
    return text.isEmpty() ? null : text + ")\"}";
  }
}
