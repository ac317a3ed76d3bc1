/**
 * Serves ONC RPC (RFC 5531) over TCP and UDP in bounded memory, and makes calls. Uses xdr, and
 * values and signals from fs. It gets keys from kerberos and tls. Knows no program, and is the only
 * package that touches Grizzly.
 */
@NullMarked
package pgnfs.rpc;

import org.jspecify.annotations.NullMarked;
