/**
 * Carries records over TCP and TLS in bounded memory, and shares that memory and the worker threads
 * fairly among client addresses. Uses base. Knows nothing of what a record means.
 */
@NullMarked
package pgnfs.net;

import org.jspecify.annotations.NullMarked;
