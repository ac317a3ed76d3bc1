package pgnfs.observe.inspect;

import org.jspecify.annotations.Nullable;
import pgnfs.observe.log.Printable;

/**
 * Where a file is.
 *
 * @param path one of its paths, or null if it has none or that could not be read
 * @param inSnapshot whether it was reached through {@code .snapshots}, which the path leaves out
 */
public record Location(String volume, @Nullable String path, long inode, boolean inSnapshot) {
  /** Returns text that is safe to show, such as {@code data:/logs/today}. */
  public String words() {
    String file = path == null ? "(inode " + inode + ")" : Printable.text(path);
    return volume + ":" + file + (inSnapshot ? " (in a snapshot)" : "");
  }
}
