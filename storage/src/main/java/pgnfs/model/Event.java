package pgnfs.model;

import pgnfs.base.Bytes;
import pgnfs.fs.FileType;

/**
 * A row for the change feed.
 *
 * @param path empty if the file's row does not know one, so that the database must look for it
 * @param oldPath empty unless the file was renamed
 */
public record Event(
    Kind kind, long inode, FileType type, Bytes path, Bytes oldPath, Author author) {
  /** What happened. */
  public enum Kind {
    CREATE,
    WRITE,
    RENAME,
    REMOVE,
    /** The mode, an owner, the ACL or an extended attribute has changed. */
    ATTRIBUTES,
    /** A client that had the file open for writing has closed it. */
    CLOSE
  }
}
