package pgnfs.nfs4;

import java.util.List;

/** The attributes that this server has, in the order of their numbers (RFC 8881 5.6 and 5.7). */
enum Attribute {
  SUPPORTED_ATTRS(0),
  TYPE(1),
  FH_EXPIRE_TYPE(2),
  CHANGE(3),
  SIZE(4),
  LINK_SUPPORT(5),
  SYMLINK_SUPPORT(6),
  NAMED_ATTR(7),
  FSID(8),
  UNIQUE_HANDLES(9),
  LEASE_TIME(10),
  RDATTR_ERROR(11),
  ACL(12),
  ACLSUPPORT(13),
  CANSETTIME(15),
  CASE_INSENSITIVE(16),
  CASE_PRESERVING(17),
  CHOWN_RESTRICTED(18),
  FILEHANDLE(19),
  FILEID(20),
  FILES_AVAIL(21),
  FILES_FREE(22),
  FILES_TOTAL(23),
  HOMOGENEOUS(26),
  MAXFILESIZE(27),
  MAXLINK(28),
  MAXNAME(29),
  MAXREAD(30),
  MAXWRITE(31),
  MODE(33),
  NO_TRUNC(34),
  NUMLINKS(35),
  OWNER(36),
  OWNER_GROUP(37),
  RAWDEV(41),
  SPACE_AVAIL(42),
  SPACE_FREE(43),
  SPACE_TOTAL(44),
  SPACE_USED(45),
  TIME_ACCESS(47),
  TIME_ACCESS_SET(48),
  TIME_CREATE(50),
  TIME_DELTA(51),
  TIME_METADATA(52),
  TIME_MODIFY(53),
  TIME_MODIFY_SET(54),
  MOUNTED_ON_FILEID(55),
  SUPPATTR_EXCLCREAT(75),
  CLONE_BLKSIZE(77), // RFC 7862 12.2
  CHANGE_ATTR_TYPE(79),
  MODE_UMASK(81), // RFC 8275 3
  XATTR_SUPPORT(82), // RFC 8276 8.2
  OPEN_ARGUMENTS(86); // RFC 9754 3

  static final List<Attribute> ALL = List.of(values());
  static final Bitmap WRITE_ONLY = Bitmap.of(TIME_ACCESS_SET, TIME_MODIFY_SET, MODE_UMASK);
  static final Bitmap WRITABLE =
      Bitmap.of(SIZE, ACL, MODE, OWNER, OWNER_GROUP, TIME_CREATE).or(WRITE_ONLY);

  static final Bitmap CHANGED_BY_WRITES = Bitmap.of(CHANGE, SIZE, TIME_METADATA, TIME_MODIFY);

  /** By minor version. Version 4.1 also gets OPEN_ARGUMENTS, which means the same there. */
  private static final List<Bitmap> SUPPORTED =
      List.of(
          upTo(MOUNTED_ON_FILEID),
          upTo(SUPPATTR_EXCLCREAT).with(OPEN_ARGUMENTS),
          upTo(OPEN_ARGUMENTS));

  private final int number;

  Attribute(int number) {
    this.number = number;
  }

  static Bitmap supported(int minorVersion) {
    return SUPPORTED.get(minorVersion);
  }

  int number() {
    return number;
  }

  private static Bitmap upTo(Attribute last) {
    return Bitmap.of(ALL.stream().filter(each -> each.number <= last.number));
  }
}
