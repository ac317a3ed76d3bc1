package pgnfs.nfs4.state;

import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * A stateid as an operation presents it.
 *
 * @param client the session's client, or null in version 4.0, where the stateid alone tells
 * @param file the file that the operation is on
 */
public record StateRef(StateId id, @Nullable Client client, FileHandle file, Requester requester) {}
