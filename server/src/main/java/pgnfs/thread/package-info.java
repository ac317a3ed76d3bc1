/** Makes the server's background threads. Uses nothing else of pgnfs. */
@NullMarked
package pgnfs.thread;

import org.jspecify.annotations.NullMarked;
