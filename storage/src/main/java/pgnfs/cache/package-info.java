/**
 * Memory for what was read or written, bounded by bytes. It holds what it is given: keeping that
 * exact is the job of its users, read and write. Uses model.
 */
@NullMarked
package pgnfs.cache;

import org.jspecify.annotations.NullMarked;
