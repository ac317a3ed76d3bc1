package pgnfs.fs;

/** Why a call was refused. */
public enum FsError {
  /** Only the owner or root may do this (EPERM). */
  NOT_PERMITTED,
  /** The file's permissions forbid it (EACCES). */
  ACCESS_DENIED,
  NOT_FOUND,
  EXISTS,
  NOT_DIRECTORY,
  IS_DIRECTORY,
  NOT_EMPTY,
  INVALID,
  /** The ACL could not be enforced, or does not suit the type of file. */
  NOT_SUPPORTED,
  /** The name is empty, is "." or "..", or holds a slash or a zero byte. */
  BAD_NAME,
  NAME_TOO_LONG,
  TOO_MANY_LINKS,
  /** A size or an offset is too large, or an ACL too long. */
  FILE_TOO_BIG,
  NO_SPACE,
  /**
   * Try again later: a delegation of the file has not come back yet, or an SQL transaction has
   * locked it and too many calls wait for that.
   */
  BUSY,
  /** The file is seen under {@code .snapshots}, or its volume is read-only. */
  READ_ONLY,
  NO_XATTR,
  /** One value, or all of a file's extended attributes together, would pass a limit. */
  XATTR_TOO_BIG,
  /** The file or its volume no longer exists. */
  STALE,
  /** The file has changed since the time that guards an {@link AttributeUpdate}. */
  GUARD_FAILED,
  /** Stored data is damaged, or the database failed in a way that waiting will not cure. */
  IO
}
