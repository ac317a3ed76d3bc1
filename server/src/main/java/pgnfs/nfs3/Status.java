package pgnfs.nfs3;

import pgnfs.fs.FsError;
import pgnfs.state.Refusal;

/** The values of nfsstat3 that this server sends (RFC 1813 2.6). */
public enum Status implements Refusal.Code {
  OK(0),
  PERM(1),
  NOENT(2),
  IO(5),
  ACCES(13),
  EXIST(17),
  XDEV(18),
  NOTDIR(20),
  ISDIR(21),
  INVAL(22),
  FBIG(27),
  NOSPC(28),
  ROFS(30),
  MLINK(31),
  NAMETOOLONG(63),
  NOTEMPTY(66),
  STALE(70),
  BADHANDLE(10_001),
  NOT_SYNC(10_002),
  BAD_COOKIE(10_003),
  TOOSMALL(10_005),
  BADTYPE(10_007),
  JUKEBOX(10_008);

  private final int code;

  Status(int code) {
    this.code = code;
  }

  @Override
  public int code() {
    return code;
  }

  public static Status of(FsError error) {
    return switch (error) {
      case NOT_PERMITTED -> PERM;
      case ACCESS_DENIED, BAD_NAME -> ACCES; // RFC 1813 3.2
      case NOT_FOUND -> NOENT;
      case EXISTS -> EXIST;
      case NOT_DIRECTORY -> NOTDIR;
      case IS_DIRECTORY -> ISDIR;
      case NOT_EMPTY -> NOTEMPTY;
      case INVALID -> INVAL;
      case NAME_TOO_LONG -> NAMETOOLONG;
      case TOO_MANY_LINKS -> MLINK;
      case FILE_TOO_BIG -> FBIG;
      case READ_ONLY -> ROFS;
      case BUSY -> JUKEBOX;
      case NO_SPACE -> NOSPC;
      case STALE -> STALE;
      case GUARD_FAILED -> NOT_SYNC;
      // No call of this version touches extended attributes or sets an ACL.
      case IO, NO_XATTR, XATTR_TOO_BIG, NOT_SUPPORTED -> IO;
    };
  }
}
