package pgnfs.fs;

import com.google.common.hash.Hashing;

/**
 * Where a file is seen: in the live tree, or under a directory's hidden {@code .snapshots}. All but
 * the live tree is read-only.
 *
 * @param position for the past, the place in the volume's log that it shows
 * @param top for the past, the directory whose {@code .snapshots} led there. So each directory has
 *     one parent, and no client climbs above where it came in
 */
public record View(Kind kind, long position, long top) {
  public static final View LIVE = new View(Kind.LIVE, 0, 0);
  public static final View SNAPSHOTS = new View(Kind.SNAPSHOTS, 0, 0);

  /**
   * The usual name of {@link #SNAPSHOTS}. No listing shows it, and a real entry takes its place.
   */
  public static final Name SNAPSHOTS_NAME = Name.of(".snapshots");

  /** The kinds of view. */
  public enum Kind {
    LIVE,
    /** A live directory's {@code .snapshots} itself, which has that directory's inode number. */
    SNAPSHOTS,
    PAST
  }

  public static View past(long position, long top) {
    return new View(Kind.PAST, position, top);
  }

  public boolean isLive() {
    return kind == Kind.LIVE;
  }

  /**
   * Returns the number that stat(2) shows for an inode. Programs take two files with one number to
   * be the same, so outside the live tree it is a hash, in a range that no inode number reaches.
   */
  public long fileId(long inode) {
    if (isLive()) {
      return inode;
    }
    long hash =
        Hashing.murmur3_128()
            .newHasher()
            .putLong(inode)
            .putLong(position)
            .putLong(top)
            .hash()
            .asLong();
    return (hash >>> 2) | (1L << 62);
  }
}
