/** Follows files of settings as they change. Uses log and thread. */
@NullMarked
package pgnfs.watch;

import org.jspecify.annotations.NullMarked;
