package pgnfs.fs;

/** What a removal accepts. A directory must be empty. */
public enum Removal {
  /** As unlink(2): anything but a directory. */
  FILE,
  /** As rmdir(2). */
  DIRECTORY,
  ANY
}
