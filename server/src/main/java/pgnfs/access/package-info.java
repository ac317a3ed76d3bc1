/**
 * Turns a handle into a file and a caller, for every protocol. Its parts are {@code
 * access.identity}, {@code export} for the rules and {@code handle}. Uses fs, and knows no wire.
 */
@NullMarked
package pgnfs.access;

import org.jspecify.annotations.NullMarked;
