/**
 * Serves volumes: the lease on the server's name, consistent reads over the caches, the writer that
 * commits in groups, and the write buffer. Uses fs, tree, cache and postgres. Holds no SQL and no
 * POSIX rule.
 */
@NullMarked
package pgnfs.volume;

import org.jspecify.annotations.NullMarked;
