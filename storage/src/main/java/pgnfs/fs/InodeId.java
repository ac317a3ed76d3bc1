package pgnfs.fs;

/**
 * A file's identity within its volume.
 *
 * @param number unique among the files that exist
 * @param generation random, because a restored database hands out numbers a second time
 */
public record InodeId(long number, long generation, View view) {
  /** Names a file in the live tree. */
  public InodeId(long number, long generation) {
    this(number, generation, View.LIVE);
  }

  /** Returns the number to show to clients. */
  public long fileId() {
    return view.fileId(number);
  }
}
