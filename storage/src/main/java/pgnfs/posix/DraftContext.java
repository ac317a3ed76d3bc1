package pgnfs.posix;

import java.time.InstantSource;
import java.util.function.LongPredicate;
import java.util.function.ObjLongConsumer;
import pgnfs.fs.Caller;
import pgnfs.model.Ids;
import pgnfs.model.Room;

/**
 * What a draft takes from its surroundings.
 *
 * @param epoch names the present run of the write buffer, and is the write verifier
 * @param isHeld tells whether a file that is losing its last name must live on as an orphan
 * @param admitChange refuses a caller's change to a file while that is delegated to another
 * @param feed whether the change feed is on
 */
public record DraftContext(
    Ids ids,
    long epoch,
    InstantSource clock,
    LongPredicate isHeld,
    ObjLongConsumer<Caller> admitChange,
    boolean feed,
    Room room) {
  /** For a draft that heeds no delegation, as it is thrown away or commits outside the server. */
  public DraftContext(
      Ids ids, long epoch, InstantSource clock, LongPredicate isHeld, boolean feed, Room room) {
    this(ids, epoch, clock, isHeld, (caller, inode) -> {}, feed, room);
  }
}
