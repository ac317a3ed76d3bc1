/**
 * Serves ONC RPC (RFC 5531) over TCP, in bounded memory. Uses xdr, and values and signals from fs.
 * Knows no program, and is the only package that touches Grizzly.
 */
@NullMarked
package pgnfs.rpc;

import org.jspecify.annotations.NullMarked;
