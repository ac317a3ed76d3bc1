/**
 * What NFSv4 and NLM share: the table of byte-range locks, and the grace period after a start. Uses
 * fs and handle. Knows nothing of either protocol's wire.
 */
@NullMarked
package pgnfs.lock;

import org.jspecify.annotations.NullMarked;
