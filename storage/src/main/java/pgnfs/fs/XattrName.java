package pgnfs.fs;

import pgnfs.base.Bytes;

/** The name of a user's extended attribute, without the "user." that Linux puts before it. */
public record XattrName(Bytes bytes) implements Comparable<XattrName> {
  /** Linux allows 255 bytes with the prefix. */
  public static final int MAX_BYTES = 250;

  public XattrName {
    if (bytes.length() > MAX_BYTES) {
      throw new FsException(FsError.NAME_TOO_LONG);
    }
    if (bytes.isEmpty() || bytes.contains((byte) 0)) {
      throw new FsException(FsError.INVALID);
    }
    bytes = bytes.compact();
  }

  public static XattrName of(String text) {
    return new XattrName(Bytes.utf8(text));
  }

  /** Returns its length in Linux's listxattr(2), with the prefix and a terminator. */
  public int listedBytes() {
    return "user.".length() + bytes.length() + 1;
  }

  @Override
  public int compareTo(XattrName other) {
    return bytes.compareTo(other.bytes);
  }
}
