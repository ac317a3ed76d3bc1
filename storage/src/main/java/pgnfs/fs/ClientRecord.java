package pgnfs.fs;

import java.time.Duration;

/**
 * A client that may hold state, and so may reclaim it after a restart.
 *
 * @param key what the client calls itself, at most 1,024 bytes
 * @param usesDenyModes whether it may hold an open that forbids others to read or write
 * @param lease how long it may take to notice a restart, in whole seconds
 * @param details whatever else its protocol needs after a restart
 */
public record ClientRecord(
    Kind kind, Bytes key, boolean usesDenyModes, Duration lease, Bytes details) {
  /** Keys of different kinds never meet. The names are stored. */
  public enum Kind {
    NFS40,
    /** NFSv4.1 and later. Only these clients say when they have finished reclaiming. */
    NFS41,
    NLM
  }
}
