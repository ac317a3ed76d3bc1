package pgnfs.fs;

import java.util.List;
import pgnfs.base.Bytes;

/**
 * The result of a read.
 *
 * @param parts the bytes, in pieces that are shared with the cache to save a copy
 * @param endOfFile whether the file ends at or before the end of these bytes
 */
public record Data(Attributes file, List<Bytes> parts, boolean endOfFile) {
  public int length() {
    int length = 0;
    for (Bytes part : parts) {
      length += part.length();
    }
    return length;
  }

  public Bytes bytes() {
    return Bytes.concat(parts);
  }
}
