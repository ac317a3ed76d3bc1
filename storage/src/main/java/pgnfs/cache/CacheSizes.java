package pgnfs.cache;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * The bytes of heap that each cache may take, over all volumes. Zero switches one off.
 *
 * @param names for names, absent names and listings
 * @param data for contents and the extents that map them
 */
public record CacheSizes(long attributes, long names, long data) {
  public CacheSizes {
    checkArgument(attributes >= 0 && names >= 0 && data >= 0, "a cache size is negative");
  }

  /** Divides one budget. A file's attributes take a little more than its name does. */
  public static CacheSizes split(long total) {
    return new CacheSizes(total / 4, total / 5, total - total / 4 - total / 5);
  }
}
