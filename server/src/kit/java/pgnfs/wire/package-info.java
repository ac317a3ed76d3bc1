/**
 * Clients that tests and benchmarks use to speak to a server over real sockets. Uses xdr, and no
 * server code.
 */
@NullMarked
package pgnfs.wire;

import org.jspecify.annotations.NullMarked;
