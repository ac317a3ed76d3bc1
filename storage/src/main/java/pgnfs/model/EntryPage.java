package pgnfs.model;

import java.util.List;

/**
 * Consecutive entries of a directory, in cookie order.
 *
 * @param last whether no entry follows them
 */
public record EntryPage(List<Entry> entries, boolean last) {
  public EntryPage limit(int count) {
    return entries.size() <= count ? this : new EntryPage(entries.subList(0, count), false);
  }
}
