package pgnfs.tree;

import java.util.NavigableMap;

/**
 * A file's buffered writes. Never changed once built.
 *
 * @param inode the file as clients see it, which is ahead of its stored row in size and times
 * @param stripes the writes by stripe index
 */
public record DirtyFile(Inode inode, NavigableMap<Long, DirtyStripe> stripes) {
  /** Each write copies the map, so a file with more dirty stripes than this is flushed. */
  private static final int MAX_STRIPES = 512;

  /** Returns the bytes of heap that the writes hold. */
  public long weight() {
    long weight = 0;
    for (DirtyStripe stripe : stripes.values()) {
      weight += stripe.weight();
    }
    return weight;
  }

  boolean isCrowded() {
    return stripes.size() > MAX_STRIPES
        || stripes.values().stream().anyMatch(DirtyStripe::isCrowded);
  }
}
