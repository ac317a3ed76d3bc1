/**
 * Serves ONC RPC (RFC 5531) over TCP and UDP, and makes calls: headers, authentication, dispatch to
 * programs, and the duplicate request cache. Uses net, xdr, access.identity, certificates from tls,
 * and values and signals from fs. Knows no program.
 */
@NullMarked
package pgnfs.rpc;

import org.jspecify.annotations.NullMarked;
