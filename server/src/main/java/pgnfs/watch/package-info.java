/** Follows files of settings as they change, and names stray characters in them. Uses base. */
@NullMarked
package pgnfs.watch;

import org.jspecify.annotations.NullMarked;
