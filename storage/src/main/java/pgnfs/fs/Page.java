package pgnfs.fs;

import java.util.List;

/**
 * A part of a directory's listing.
 *
 * @param parent the file id of the directory's parent
 * @param searchable whether the caller may search the directory; if not, it may learn only the
 *     entries' names, types and inode numbers
 * @param last whether no entry follows these
 */
public record Page(
    Attributes directory, long parent, boolean searchable, List<Item> items, boolean last) {
  /** No entry has a lower cookie. Protocols give the ones below to "." and "..". */
  public static final long FIRST_COOKIE = 3;

  /** One entry. */
  public record Item(long cookie, Name name, Attributes file) {}
}
