package pgnfs.write;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import pgnfs.engine.Services;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.posix.Names;
import pgnfs.store.TreeTables;

/** Lets callers hold a volume's files, and deletes those that have neither a name nor a hold. */
public final class Orphans {
  private static final int BATCH = 256;

  private final Services services;
  private final Holds holds;
  private final TreeTables tables;
  private final VolumeWriter writer;
  private final CoalescingTask sweeping;

  public Orphans(Services services, Holds holds, TreeTables tables, VolumeWriter writer) {
    this.services = services;
    this.holds = holds;
    this.tables = tables;
    this.writer = writer;
    sweeping = new CoalescingTask(services.background(), this::sweep);
  }

  /**
   * Holds a file.
   *
   * @param check fails unless the file exists. It is told whether it must ask the writer
   */
  public Hold hold(long inode, Consumer<Boolean> check) {
    boolean inTime = holds.add(inode);
    var released = new AtomicBoolean();
    Hold hold =
        new Hold() {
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
    try {
      check.accept(!inTime);
      return hold;
    } catch (RuntimeException e) {
      hold.close();
      throw e;
    }
  }

  public void sweepSoon() {
    sweeping.request();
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
        writer.run(draft -> inodes.forEach(inode -> Names.deleteOrphan(draft, inode)));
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
    if (after < 0 || !services.retention().mayDeleteInherited()) {
      return false;
    }
    List<Long> found = tables.orphans(after, BATCH);
    holds.noteOrphans(found);
    holds.searchedUpTo().compareAndSet(after, found.isEmpty() ? -1 : found.get(found.size() - 1));
    return !found.isEmpty();
  }
}
