/** Turns files into handles that cannot be forged, and back. Uses fs, and knows no protocol. */
@NullMarked
package pgnfs.handle;

import org.jspecify.annotations.NullMarked;
