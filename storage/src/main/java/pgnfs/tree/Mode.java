package pgnfs.tree;

/** The bits of a file's mode. */
final class Mode {
  static final int ALL = 07777;
  static final int PERMISSIONS = 0777;
  static final int SETUID = 04000;
  static final int SETGID = 02000;
  static final int STICKY = 01000;
  static final int GROUP_EXECUTE = 0010;
  static final int ANY_EXECUTE = 0111;

  // What one class of users may do.
  static final int READ = 4;
  static final int WRITE = 2;
  static final int EXECUTE = 1;

  private Mode() {}

  static boolean has(int mode, int bits) {
    return (mode & bits) == bits;
  }
}
