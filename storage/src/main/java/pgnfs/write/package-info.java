/**
 * Changes a volume: the queue, group commit, the write buffer and recovery. Uses read and what that
 * uses. Knows nothing of maintenance.
 */
@NullMarked
package pgnfs.write;

import org.jspecify.annotations.NullMarked;
