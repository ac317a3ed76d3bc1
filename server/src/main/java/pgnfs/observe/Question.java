package pgnfs.observe;

import org.jspecify.annotations.Nullable;

/**
 * What a command asks of the active process.
 *
 * @param rows for top, how long each list may be
 * @param client for the others, as {@link pgnfs.observe.inspect.ClientChoice} reads it; null for
 *     all clients
 */
record Question(Verb verb, int rows, @Nullable String client) {
  /** The commands. */
  enum Verb {
    TOP,
    LOCKS,
    OPENS,
    /** Evicts one machine. */
    EVICT,
    /** Evicts every machine that fits. */
    EVICT_ALL
  }
}
