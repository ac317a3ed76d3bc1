package pgnfs.fs;

import pgnfs.base.Bytes;

/** The name of a directory entry: any bytes but a slash or zero, and neither "." nor "..". */
public record Name(Bytes bytes) implements Comparable<Name> {
  public static final int MAX_BYTES = 255;
  public static final Bytes DOT = Bytes.utf8(".");
  public static final Bytes DOT_DOT = Bytes.utf8("..");

  public Name {
    if (bytes.length() > MAX_BYTES) {
      throw new FsException(FsError.NAME_TOO_LONG);
    }
    if (bytes.isEmpty() || bytes.equals(DOT) || bytes.equals(DOT_DOT)) {
      throw new FsException(FsError.BAD_NAME);
    }
    if (bytes.contains((byte) '/') || bytes.contains((byte) 0)) {
      throw new FsException(FsError.BAD_NAME);
    }
    bytes = bytes.compact();
  }

  public static Name of(String text) {
    return new Name(Bytes.utf8(text));
  }

  @Override
  public int compareTo(Name other) {
    return bytes.compareTo(other.bytes);
  }

  @Override
  public String toString() {
    return bytes.toString();
  }
}
