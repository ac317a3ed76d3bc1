/** The entry point of the jar. Uses only cli. */
@NullMarked
package pgnfs;

import org.jspecify.annotations.NullMarked;
