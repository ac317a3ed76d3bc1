package pgnfs.posix;

import java.time.InstantSource;
import pgnfs.model.Ids;
import pgnfs.model.Room;

/**
 * What a draft takes from its surroundings.
 *
 * @param epoch names the present run of the write buffer, and is the write verifier
 * @param feed whether the change feed is on
 */
public record DraftContext(
    Ids ids, long epoch, InstantSource clock, Holders holders, boolean feed, Room room) {}
