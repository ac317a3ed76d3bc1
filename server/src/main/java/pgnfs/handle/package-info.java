/**
 * Turns files into handles that cannot be forged, and back. It is a part of access, and uses fs.
 */
@NullMarked
package pgnfs.handle;

import org.jspecify.annotations.NullMarked;
