package pgnfs.fs;

/**
 * What a caller may do to a file. For a directory, to execute is to search.
 *
 * @param rights those of {@link #TOLD} that the caller has
 */
public record Access(Attributes file, int rights) {
  /** The rights that clients ask about. */
  public static final int TOLD = Rights.ofMode(7) | Rights.DELETE_CHILD;

  public boolean read() {
    return hasAny(Rights.READ);
  }

  public boolean execute() {
    return hasAny(Rights.EXECUTE);
  }

  /** Tells whether the caller may change a file's contents, or some of a directory's entries. */
  public boolean modify() {
    return isDirectory() ? extend() || delete() : hasAny(Rights.WRITE);
  }

  /** Tells whether the caller may add to a file's end, or some kind of file to a directory. */
  public boolean extend() {
    return hasAny(Rights.WRITE | Rights.APPEND) && (!isDirectory() || execute());
  }

  /** Tells whether the caller may remove entries of a directory. */
  public boolean delete() {
    return isDirectory() && execute() && hasAny(Rights.DELETE_CHILD);
  }

  public boolean readXattrs() {
    return hasAny(Rights.READ_XATTRS);
  }

  public boolean writeXattrs() {
    return hasAny(Rights.WRITE_XATTRS);
  }

  private boolean isDirectory() {
    return file.type() == FileType.DIRECTORY;
  }

  private boolean hasAny(int wanted) {
    return (rights & wanted) != 0;
  }
}
