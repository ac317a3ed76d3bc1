/**
 * Bytes, sizes, times, threads, durable files, and the error that a person has to put right. Uses
 * no other package of pgnfs.
 */
@NullMarked
package pgnfs.base;

import org.jspecify.annotations.NullMarked;
