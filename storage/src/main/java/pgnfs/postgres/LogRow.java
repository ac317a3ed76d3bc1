package pgnfs.postgres;

import java.util.concurrent.ThreadLocalRandom;
import pgnfs.tree.Draft;
import pgnfs.tree.Edit;
import pgnfs.tree.Inode;

/**
 * One transaction in a volume's log, with the volume's totals after it.
 *
 * @param changeSet a random number that tells this row from any other at its position
 */
public record LogRow(long position, long changeSet, long usedBytes, long usedFiles) {
  /** Returns the row for storing a draft that was laid over this row's state. */
  public LogRow next(Draft draft) {
    long bytes = usedBytes;
    long files = usedFiles;
    for (Edit<Inode> edit : draft.inodes().values()) {
      if (edit.before() != null) {
        bytes -= edit.before().attributes().used();
        files--;
      }
      if (edit.after() != null) {
        bytes += edit.after().attributes().used();
        files++;
      }
    }
    return new LogRow(position + 1, ThreadLocalRandom.current().nextLong(), bytes, files);
  }
}
