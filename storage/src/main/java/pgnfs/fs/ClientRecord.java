package pgnfs.fs;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * A client that may hold state, and so may reclaim it after a restart.
 *
 * @param key what the client calls itself, at most 1,024 bytes
 * @param usesDenyModes whether it may hold an open that forbids others to read or write
 * @param lease how long it may take to notice a restart, in whole seconds
 * @param details whatever else its protocol needs after a restart
 * @param origin where it called from, if its protocol binds it to that
 * @param reclaimable the only locks that it may reclaim, or null if it may reclaim any
 */
public record ClientRecord(
    Kind kind,
    Bytes key,
    boolean usesDenyModes,
    Duration lease,
    Bytes details,
    @Nullable String origin,
    @Nullable Bytes reclaimable) {
  /** Keys of different kinds never meet. The names are stored. */
  public enum Kind {
    NFS40,
    /** NFSv4.1 and later. Only these clients say when they have finished reclaiming. */
    NFS41,
    NLM
  }

  public ClientRecord(Kind kind, Bytes key, boolean usesDenyModes, Duration lease, Bytes details) {
    this(kind, key, usesDenyModes, lease, details, null, null);
  }

  public ClientRecord withReclaimable(@Nullable Bytes value) {
    return new ClientRecord(kind, key, usesDenyModes, lease, details, origin, value);
  }
}
