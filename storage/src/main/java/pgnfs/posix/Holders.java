package pgnfs.posix;

/** Knows which files are in use. */
public interface Holders {
  /** Tells whether a file that is losing its last name must live on as an orphan. */
  boolean needs(long inode);
}
