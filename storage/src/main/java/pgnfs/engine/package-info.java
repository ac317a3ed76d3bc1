/**
 * Wires read, write and maintenance into the file systems of one process, and meters them. Holds no
 * SQL and no POSIX rule.
 */
@NullMarked
package pgnfs.engine;

import org.jspecify.annotations.NullMarked;
