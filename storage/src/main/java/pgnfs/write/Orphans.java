package pgnfs.write;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.WouldBlock;
import pgnfs.posix.Names;
import pgnfs.store.TreeTables;

/** Lets callers hold a volume's files, and deletes those that have neither a name nor a hold. */
public final class Orphans {
  private static final int BATCH = 256;

  private final Holds holds;
  private final TreeTables tables;
  private final Journal journal;
  private final VolumeWriter writer;
  private final CoalescingTask sweeping;

  public Orphans(
      Holds holds, TreeTables tables, Journal journal, VolumeWriter writer, Executor background) {
    this.holds = holds;
    this.tables = tables;
    this.journal = journal;
    this.writer = writer;
    sweeping = new CoalescingTask(background, this::sweep);
  }

  /**
   * Holds a file.
   *
   * @param check fails unless the file exists
   */
  public Hold hold(long inode, boolean mayWait, Runnable check) {
    boolean inTime = holds.add(inode);
    Hold hold = counted(inode);
    try {
      if (!inTime) {
        if (!mayWait) {
          throw new WouldBlock();
        }
        writer.await(); // The hold has raced a removal, whose outcome decides.
      }
      check.run();
      return hold;
    } catch (RuntimeException e) {
      hold.close();
      throw e;
    }
  }

  /** Holds a file that is held already, and so cannot be deleted meanwhile. */
  public Hold holdAgain(long inode) {
    holds.add(inode);
    return counted(inode);
  }

  private Hold counted(long inode) {
    var released = new AtomicBoolean();
    return new Hold() {
      @Override
      public void close() {
        if (!released.getAndSet(true) && holds.remove(inode)) {
          sweepSoon();
        }
      }

      @Override
      public boolean keepsRemovedFile() {
        return holds.isOrphan(inode);
      }
    };
  }

  public void sweepSoon() {
    if (holds.mayHaveOrphans()) {
      sweeping.request();
    }
  }

  private void sweep() {
    do {
      deleteUnheld();
    } while (findInherited());
  }

  private void deleteUnheld() {
    while (true) {
      List<Long> inodes = holds.takeUnheldOrphans(BATCH);
      if (inodes.isEmpty()) {
        return;
      }
      try {
        writer.runUnlessLocked(draft -> inodes.forEach(inode -> Names.deleteOrphan(draft, inode)));
      } catch (FsException e) {
        holds.noteOrphans(inodes);
        throw e;
      }
    }
  }

  /**
   * Finds more of the orphans that an earlier process left, once their holders have had a chance.
   */
  private boolean findInherited() {
    long after = holds.searchedUpTo().get();
    if (after < 0 || !holds.mayDeleteInherited()) {
      return false;
    }
    journal.drain();
    List<Long> found = tables.orphans(after, BATCH);
    holds.noteOrphans(found);
    holds.searchedUpTo().compareAndSet(after, found.isEmpty() ? -1 : found.get(found.size() - 1));
    return !found.isEmpty();
  }
}
