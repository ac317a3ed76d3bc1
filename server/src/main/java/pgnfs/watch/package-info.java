/** Follows files of settings as they change, and reports mistakes in their text. Uses base. */
@NullMarked
package pgnfs.watch;

import org.jspecify.annotations.NullMarked;
