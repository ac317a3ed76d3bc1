package pgnfs.model;

/** A source of numbers that the volume has never used. */
public interface Ids {
  /** Each kind of number has a sequence of its own. */
  enum Kind {
    INODE,
    COOKIE,
    BLOB
  }

  long next(Kind kind);
}
