/**
 * Memory for what was read or written, bounded by bytes. It holds what it is given: keeping that
 * exact is the job of its one user, the volume package. Uses fs and tree.
 */
@NullMarked
package pgnfs.cache;

import org.jspecify.annotations.NullMarked;
