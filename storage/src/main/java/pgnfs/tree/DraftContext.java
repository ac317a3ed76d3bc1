package pgnfs.tree;

import java.time.InstantSource;

/**
 * What a draft takes from its surroundings.
 *
 * @param era names the present run of the write buffer, and is the write verifier
 * @param feed whether the change feed is on
 */
public record DraftContext(
    Ids ids, long era, InstantSource clock, Holders holders, boolean feed, Room room) {}
