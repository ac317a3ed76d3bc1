/** The file system API: its operations, values and errors. Uses no other package of pgnfs. */
@NullMarked
package pgnfs.fs;

import org.jspecify.annotations.NullMarked;
