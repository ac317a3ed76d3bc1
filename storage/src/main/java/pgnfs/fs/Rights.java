package pgnfs.fs;

/** The bits that an {@link Ace} allows or denies, with the values of RFC 8881 6.2.1.3. */
public final class Rights {
  /** For a directory, to list it. */
  public static final int READ = 0x1;

  /** For a directory, to add a file that is no directory. */
  public static final int WRITE = 0x2;

  /** To write at or beyond the end. For a directory, to add a directory. */
  public static final int APPEND = 0x4;

  public static final int READ_XATTRS = 0x8;
  public static final int WRITE_XATTRS = 0x10;

  /** For a directory, to search it. */
  public static final int EXECUTE = 0x20;

  public static final int DELETE_CHILD = 0x40;
  public static final int READ_ATTRIBUTES = 0x80;

  /** To set the times to any value. */
  public static final int WRITE_ATTRIBUTES = 0x100;

  public static final int DELETE = 0x1_0000;
  public static final int READ_ACL = 0x2_0000;

  /** To set the ACL or the mode. */
  public static final int WRITE_ACL = 0x4_0000;

  public static final int WRITE_OWNER = 0x8_0000;

  /** Stored for the sake of Windows, and without effect. */
  public static final int SYNCHRONIZE = 0x10_0000;

  /** Includes the two bits for retention, which are stored and govern nothing. */
  public static final int ALL = 0x1f_07ff;

  /** What anybody may do who can reach a file. */
  static final int PUBLIC = READ_ATTRIBUTES | READ_ACL | SYNCHRONIZE;

  /** What an owner may do whatever the ACL says. */
  static final int OWNERS_OWN = WRITE_ATTRIBUTES | WRITE_ACL;

  private Rights() {}

  /** Returns what the three low bits of a mode grant. */
  public static int ofMode(int bits) {
    return ((bits & 4) == 0 ? 0 : READ | READ_XATTRS)
        | ((bits & 2) == 0 ? 0 : WRITE | APPEND | WRITE_XATTRS)
        | ((bits & 1) == 0 ? 0 : EXECUTE);
  }

  /**
   * Returns the most that an entry may allow under the three low bits of a mode. Every right to
   * change something needs the write bit, or else chmod could not lock anybody out.
   */
  public static int atMost(int bits) {
    return ofMode(bits) | PUBLIC | ((bits & 2) == 0 ? 0 : ALL & ~ofMode(7));
  }

  /** Returns the three bits of a mode that these rights stand for (RFC 8881 6.3.2). */
  static int toMode(int rights) {
    return ((rights & READ) == 0 ? 0 : 4)
        | ((rights & (WRITE | APPEND)) != (WRITE | APPEND) ? 0 : 2)
        | ((rights & EXECUTE) == 0 ? 0 : 1);
  }
}
