/**
 * Copies trees between a volume and a directory or a tar archive. Each of the three is a source and
 * a sink. Uses posix and store, and knows nothing of a running server.
 */
@NullMarked
package pgnfs.transfer;

import org.jspecify.annotations.NullMarked;
