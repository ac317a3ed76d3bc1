package pgnfs.observe;

import org.jspecify.annotations.Nullable;

/**
 * What a command asks of the active process.
 *
 * @param rows for top, how long each list may be
 * @param client for the others, an address or a name; null for all clients
 */
record Question(Verb verb, int rows, @Nullable String client) {
  /** The commands. */
  enum Verb {
    TOP,
    LOCKS,
    OPENS,
    EVICT
  }
}
