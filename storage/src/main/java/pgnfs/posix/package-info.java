/** The POSIX rules, and the transaction that they are applied to. Does no I/O. Uses model. */
@NullMarked
package pgnfs.posix;

import org.jspecify.annotations.NullMarked;
