package pgnfs.fs;

import java.util.List;
import pgnfs.base.Bytes;

/**
 * One volume, with every POSIX rule enforced. Safe for use by many threads.
 *
 * <p>Each call is atomic, and returns what it saw or left, so that no second call can race with it.
 * A refusal is an {@link FsException} and changes nothing. Any call that names a file which no
 * longer exists fails with {@link FsError#STALE}. While the database is unreachable, calls wait. A
 * call that reads or changes a file first does what {@link Delegator#recall} does.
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

  /** The longest value of an extended attribute, in bytes, as on Linux. */
  int MAX_XATTR_VALUE = 64 << 10;

  /** The most extended attributes of a file. */
  int MAX_XATTRS = 1024;

  /**
   * The most bytes that a file's names take in Linux's listxattr(2). That returns at most 64 KiB,
   * and a client adds a name of its own for the ACL.
   */
  int MAX_XATTR_LIST = (64 << 10) - 256;

  /** The most bytes in the names and values of one file's extended attributes. */
  int MAX_XATTR_TOTAL = 256 << 10;

  VolumeId id();

  VolumeName name();

  /** Tells how clients come to it. Only a volume that has just been opened may have to wait. */
  Admission admission();

  InodeId root();

  /** Tells whether the volume is set to refuse every change. It does not wait. */
  boolean isReadOnly();

  Attributes attributes(InodeId file);

  /**
   * Finds a name in a directory that the caller may search. A live one that has a past also has the
   * volume's name for {@link View#SNAPSHOTS}, unless an entry has that.
   */
  Found lookup(Caller caller, InodeId directory, Name name);

  /** Finds the parent of a directory that the caller may search. The root is its own parent. */
  Found parent(Caller caller, InodeId directory);

  /**
   * Returns where a file is, as names from the root down: for a directory its own path, and for any
   * other file that of each directory which holds it. A file that is only held is where it was last
   * seen, if that is known. A file in the past is where it was then.
   */
  List<List<Name>> locate(InodeId file);

  /** Tells what the file's mode or ACL grants to the caller. */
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

  /**
   * Tells the change feed, if there is one, that the caller has closed a file which it had open for
   * writing.
   */
  void closed(Caller caller, InodeId file);

  /** Finds the first byte of data, or of a hole, at or after a place in a readable regular file. */
  Sought seek(Caller caller, FileOffset from, Region wanted);

  /**
   * Extends a writable file to cover the range, and fills the holes in its pages of 4 KiB, so that
   * no quota can refuse a write to it. As on Linux, the times and the setuid and setgid bits change
   * as by a write, even if the size does not. A range of more than 8 GiB, or of thousands of
   * extents, takes several commits, and may be left allocated in part.
   */
  Changed allocate(Caller caller, FileOffset start, long length);

  /** Makes a hole of the part of the range that lies within a writable file. */
  Changed deallocate(Caller caller, FileOffset start, long length);

  /**
   * Copies a range, holes included, by sharing what is stored. It may copy less than was asked, but
   * not nothing, and less than 16 GiB only from a fragmented file. A range that passes the source's
   * end, or that overlaps its target in the same file, is {@link FsError#INVALID}.
   */
  Copied copy(Caller caller, FileOffset from, FileOffset to, long length);

  Changed setAttributes(Caller caller, InodeId file, AttributeUpdate update);

  /**
   * Creates a file of any type. An attribute that {@code initial} leaves out takes its default: the
   * caller as the owner, the present time, and mode 0644, or 0755 for a directory. Unless it is
   * given an ACL, it inherits from its directory's.
   */
  Created create(
      Caller caller, InodeId directory, Name name, NewFile file, AttributeUpdate initial);

  /** Gives a file that is not a directory one more name. */
  Linked link(Caller caller, InodeId file, InodeId directory, Name name);

  /** Removes a name, and returns the directory before and after. */
  Changed remove(Caller caller, InodeId directory, Name name, Removal removal);

  /** Moves a name, replacing what the new name refers to as rename(2) does. */
  Renamed rename(Caller caller, InodeId fromDirectory, Name from, InodeId toDirectory, Name to);

  /**
   * Returns this volume as one request sees it. A create, link, remove or rename that changes
   * something is stored together with the request's id. If the same request comes again soon after
   * a crash or a takeover, it succeeds and changes nothing.
   */
  FileSystem forRequest(RequestId request);

  /** Tells whether a request would now be answered in that way. */
  boolean hasAnswered(RequestId request);

  /** Returns an extended attribute of a file that the caller may read. */
  Bytes xattr(Caller caller, InodeId file, XattrName name);

  /** Returns the names of a readable file's extended attributes, in order. */
  List<XattrName> xattrNames(Caller caller, InodeId file);

  /** Sets an extended attribute of a regular file or a directory that the caller may write to. */
  Changed setXattr(Caller caller, InodeId file, XattrName name, Bytes value, XattrMode mode);

  Changed removeXattr(Caller caller, InodeId file, XattrName name);

  /**
   * Keeps a regular file usable, with a link count of zero, should its last name be removed. Such
   * an orphan cannot be given a new name. It survives a restart: see {@link Volumes#holdAll}.
   */
  Hold hold(InodeId file);

  /**
   * Tells whether a file has lost its last name to SQL or an import, and lives on only for those
   * who hold it. No client knows of that removal, so one that asks to open it means its successor.
   */
  boolean wasRemovedOutside(InodeId file);

  Delegator delegator();

  Usage usage();
}
