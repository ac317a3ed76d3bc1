package pgnfs.model;

import java.util.Objects;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;

/**
 * Who made a change, as it is stored: a uid, a space and a client's address or principal, or else a
 * space and a database role.
 */
public record Author(Bytes bytes) {
  public static final Author UNKNOWN = new Author(Bytes.EMPTY);

  public static Author of(Caller caller) {
    String source = Objects.requireNonNullElse(caller.source(), "");
    return new Author(Bytes.utf8(Integer.toUnsignedString(caller.uid()) + " " + source));
  }
}
