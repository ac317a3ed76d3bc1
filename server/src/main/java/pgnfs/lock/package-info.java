/** Byte-range locks, deny modes, and the grace period in which clients reclaim them. */
@NullMarked
package pgnfs.lock;

import org.jspecify.annotations.NullMarked;
