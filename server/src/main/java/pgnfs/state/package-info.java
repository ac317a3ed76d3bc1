/**
 * The state that all protocols share, by file: byte-range locks, the share reservations and deny
 * modes of opens, and the grace period after a start. Uses fs and access, and knows no wire.
 */
@NullMarked
package pgnfs.state;

import org.jspecify.annotations.NullMarked;
