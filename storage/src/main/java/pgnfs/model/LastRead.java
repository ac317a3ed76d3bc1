package pgnfs.model;

import java.time.Instant;

/**
 * An access time that is not stored yet. It holds for one version of a file. The server's next
 * version starts from what clients see, and so carries it on.
 *
 * @param change that version's change attribute
 */
public record LastRead(long change, Instant time) {
  /** Returns a file with this access time, if it is that version. */
  public Inode over(Inode file) {
    return file.attributes().change() == change ? file.edit().atime(time).done() : file;
  }
}
