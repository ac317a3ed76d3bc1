/**
 * Answers queries from a volume's published state and its past, over the caches. Uses store, cache,
 * posix and leader. Knows nothing of write.
 */
@NullMarked
package pgnfs.read;

import org.jspecify.annotations.NullMarked;
