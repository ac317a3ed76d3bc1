package pgnfs.model;

/** The bits of a file's mode. */
public final class Mode {
  static final int ALL = 07777;
  public static final int PERMISSIONS = 0777;
  public static final int OWNERS = 0700;
  public static final int SETUID = 04000;
  public static final int SETGID = 02000;
  public static final int STICKY = 01000;
  public static final int GROUP_EXECUTE = 0010;
  public static final int ANY_EXECUTE = 0111;
  public static final int READ_AND_EXECUTE = 0555;

  private Mode() {}

  public static boolean has(int mode, int bits) {
    return (mode & bits) == bits;
  }
}
