/**
 * Bytes, sizes, times, threads, and the error that a person has to put right. Uses no other package
 * of pgnfs.
 */
@NullMarked
package pgnfs.base;

import org.jspecify.annotations.NullMarked;
