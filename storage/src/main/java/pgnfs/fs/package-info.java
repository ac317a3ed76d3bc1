/** The file system API: its operations, values and errors. Uses base. */
@NullMarked
package pgnfs.fs;

import org.jspecify.annotations.NullMarked;
