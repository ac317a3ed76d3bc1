package pgnfs.tree;

/** The bits of a file's mode. */
final class Mode {
  static final int ALL = 07777;
  static final int PERMISSIONS = 0777;
  static final int OWNERS = 0700;
  static final int SETUID = 04000;
  static final int SETGID = 02000;
  static final int STICKY = 01000;
  static final int GROUP_EXECUTE = 0010;
  static final int ANY_EXECUTE = 0111;
  static final int READ_AND_EXECUTE = 0555;

  private Mode() {}

  static boolean has(int mode, int bits) {
    return (mode & bits) == bits;
  }
}
