package pgnfs.posix;

import java.time.InstantSource;
import java.util.function.LongPredicate;
import pgnfs.model.Ids;
import pgnfs.model.Room;

/**
 * What a draft takes from its surroundings.
 *
 * @param epoch names the present run of the write buffer, and is the write verifier
 * @param isHeld tells whether a file that is losing its last name must live on as an orphan
 * @param feed whether the change feed is on
 */
public record DraftContext(
    Ids ids, long epoch, InstantSource clock, LongPredicate isHeld, boolean feed, Room room) {}
