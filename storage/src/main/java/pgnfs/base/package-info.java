/** Bytes, sizes, times and threads. Uses no other package of pgnfs. */
@NullMarked
package pgnfs.base;

import org.jspecify.annotations.NullMarked;
