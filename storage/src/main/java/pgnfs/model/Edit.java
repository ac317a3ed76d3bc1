package pgnfs.model;

import org.jspecify.annotations.Nullable;

/**
 * A row before and after a change. Null stands for no row.
 *
 * @param isExternal whether the change was only observed after another process had made it. Then
 *     {@code before} says nothing, and a file's contents and extended attributes may have changed
 *     too
 */
public record Edit<T>(@Nullable T before, @Nullable T after, Author author, boolean isExternal) {
  public Edit(@Nullable T before, @Nullable T after, Author author) {
    this(before, after, author, false);
  }

  public static <T> Edit<T> external(@Nullable T after) {
    return new Edit<>(null, after, Author.UNKNOWN, true);
  }

  /** Returns the one edit that has the effect of this and a later one. */
  public Edit<T> then(Edit<T> later) {
    return new Edit<>(before, later.after, later.author, isExternal || later.isExternal);
  }
}
