/** A small, bounded, read-only HTTP server. Knows nothing of what it serves. */
@NullMarked
package pgnfs.observe.http;

import org.jspecify.annotations.NullMarked;
