/**
 * What the protocols have in common: the tables of byte-range locks and of share reservations, and
 * the grace period after a start. Uses fs, handle and log. Knows nothing of any protocol's wire.
 */
@NullMarked
package pgnfs.state;

import org.jspecify.annotations.NullMarked;
