/**
 * Keeps a read-only copy of a volume in another database. Uses store and db, and needs no server.
 */
@NullMarked
package pgnfs.replica;

import org.jspecify.annotations.NullMarked;
