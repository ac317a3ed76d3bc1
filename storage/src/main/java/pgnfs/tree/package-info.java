/**
 * The rows that make up a volume, the draft that changes are applied to, and the POSIX rules. Plain
 * Java with no I/O. Uses fs only.
 */
@NullMarked
package pgnfs.tree;

import org.jspecify.annotations.NullMarked;
