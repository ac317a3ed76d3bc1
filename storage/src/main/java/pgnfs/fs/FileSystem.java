package pgnfs.fs;

/**
 * One volume, with every POSIX rule enforced. Safe for use by many threads.
 *
 * <p>Each call is atomic, and returns what it saw or left, so that no second call can race with it.
 * A refusal is an {@link FsException} and changes nothing. Any call that names a file which no
 * longer exists fails with {@link FsError#STALE}. While the database is unreachable, calls wait.
 */
public interface FileSystem {
  /** The most bytes that one read or write carries. */
  int MAX_TRANSFER = 1 << 20;

  /** The largest size of a file. Offsets and sizes are unsigned: a negative one lies beyond it. */
  long MAX_SIZE = Long.MAX_VALUE;

  /** The most names that a file which is not a directory can have. */
  int MAX_LINKS = 65_000;

  /** The longest target of a symbolic link, in bytes: Linux's PATH_MAX without its terminator. */
  int MAX_TARGET = 4095;

  VolumeId id();

  VolumeName name();

  InodeId root();

  Attributes attributes(InodeId file);

  /** Finds a name in a directory that the caller may search. */
  Found lookup(Caller caller, InodeId directory, Name name);

  /** Finds the parent of a directory that the caller may search. The root is its own parent. */
  Found parent(Caller caller, InodeId directory);

  /** Tells what the file's permissions grant to the caller. */
  Access access(Caller caller, InodeId file);

  /** Returns the target of a symbolic link. Any other file is {@link FsError#INVALID}. */
  Bytes readLink(InodeId link);

  /**
   * Lists up to {@code limit} entries of a directory that the caller may read, in cookie order and
   * without "." and "..". The page may be shorter than the limit before the end, but not empty.
   *
   * @param afterCookie 0 to start, or an entry's cookie, which stays usable once the entry is gone
   */
  Page list(Caller caller, InodeId directory, long afterCookie, int limit);

  /**
   * Reads up to {@code length} bytes, which must not exceed {@link #MAX_TRANSFER}, from a regular
   * file. The owner may always read, and so may a caller with execute permission, since a client
   * has to fetch a program to run it.
   */
  Data read(Caller caller, InodeId file, long offset, int length);

  /**
   * Writes at most {@link #MAX_TRANSFER} bytes to a regular file. The owner may always write, since
   * a client keeps writing through a descriptor that it opened before the mode changed.
   */
  Written write(Caller caller, InodeId file, long offset, Bytes data, Stability stability);

  /** Makes all earlier writes to the file stable, and all earlier changes to the volume. */
  Written commit(InodeId file);

  Changed setAttributes(Caller caller, InodeId file, AttributeUpdate update);

  /**
   * Creates a file of any type. An attribute that {@code initial} leaves out takes its default: the
   * caller as the owner, the present time, and mode 0644, or 0755 for a directory.
   */
  Created create(
      Caller caller, InodeId directory, Name name, NewFile file, AttributeUpdate initial);

  /** Gives a file that is not a directory one more name. */
  Linked link(Caller caller, InodeId file, InodeId directory, Name name);

  /** Removes a name, and returns the directory before and after. */
  Changed remove(Caller caller, InodeId directory, Name name, Removal removal);

  /** Moves a name, replacing what the new name refers to as rename(2) does. */
  Renamed rename(Caller caller, InodeId fromDirectory, Name from, InodeId toDirectory, Name to);

  Usage usage();
}
