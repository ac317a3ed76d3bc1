/** The entry point of storage, for the server and for programs that embed it. Uses engine. */
@NullMarked
package pgnfs.volume;

import org.jspecify.annotations.NullMarked;
