package pgnfs.transfer;

import java.io.IOException;
import pgnfs.model.Inode;

/** What an import can do to a volume. The steps take effect in the order of the calls. */
interface Target extends Sink {
  /** Removes a file, or a directory if it is empty. */
  void remove(TreePath path, boolean isDirectory) throws IOException;

  /** Gives the file at a member's path exactly the member's attributes, and keeps what is in it. */
  void adjust(Member member) throws IOException;

  /**
   * Stores a regular file unless its twin, which differs at most in its contents, has the same.
   * Returns true if that is known at once.
   */
  boolean compare(Member member, Contents contents, Inode twin) throws IOException;

  /** Sets a directory's times at the end, as what was done in it has moved them. */
  void keepTimes(TreePath path, long atime, long mtime) throws IOException;
}
