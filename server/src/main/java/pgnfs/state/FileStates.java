package pgnfs.state;

import java.net.InetAddress;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Grace;
import pgnfs.lock.LockOwner;
import pgnfs.lock.LockTable;
import pgnfs.lock.RangeLock;
import pgnfs.lock.Share;
import pgnfs.lock.ShareTable;

/**
 * What the clients of all protocols hold, by file, and the grace period in which they reclaim it.
 *
 * <p>A client whose lease has lapsed keeps its state until that is in somebody's way. Taking it
 * away waits for the database, so the methods here are called with no lock held, and throw {@link
 * WouldBlock} at a conflict if they may not block.
 */
public record FileStates(LockTable locks, ShareTable shares, Grace grace) {
  /** Returns a lock of a live client that stands in the way, if there is one. */
  public @Nullable RangeLock liveConflict(FileHandle file, RangeLock wanted, boolean mayBlock) {
    return firstLive(() -> locks.conflict(file, wanted), RangeLock::owner, mayBlock);
  }

  /** Tells cheaply whether {@link #allowsWithoutOpen} could be false for any file. */
  public boolean mayDenyAnything() {
    return shares.deniesAnything() || grace.holdsBackOpens();
  }

  /**
   * Tells whether a client that has no open, as in NFSv3, may read or write now.
   *
   * @param access {@link Share#READ} or {@link Share#WRITE}
   */
  public boolean allowsWithoutOpen(
      FileHandle file, int access, InetAddress client, boolean mayBlock) {
    var wanted = new Share(access, 0);
    Supplier<@Nullable LockOwner> conflicts =
        () -> shares.conflict(file, wanted, owner -> owner.mayCallFrom(client));
    return !grace.holdsBack(wanted) && firstLive(conflicts, owner -> owner, mayBlock) == null;
  }

  private static <T> @Nullable T firstLive(
      Supplier<@Nullable T> conflicts, Function<T, LockOwner> ownerOf, boolean mayBlock) {
    for (T conflict = conflicts.get(); conflict != null; conflict = conflicts.get()) {
      if (!mayBlock) {
        throw new WouldBlock();
      }
      if (!ownerOf.apply(conflict).yieldIfLapsed()) {
        return conflict;
      }
    }
    return null;
  }
}
