package pgnfs.observe;

import org.jspecify.annotations.Nullable;

/**
 * What a command asks of the active process.
 *
 * @param rows for top, how long each list may be
 * @param client for the others, as {@link pgnfs.observe.inspect.ClientChoice} reads it; null for
 *     all clients
 * @param machine the only one to evict, or null for all that fit
 */
record Question(Verb verb, int rows, @Nullable String client, @Nullable String machine) {
  Question(Verb verb, int rows, @Nullable String client) {
    this(verb, rows, client, null);
  }

  /** The commands. */
  enum Verb {
    TOP,
    LOCKS,
    OPENS,
    /** Which machines would be evicted. */
    MACHINES,
    EVICT
  }
}
