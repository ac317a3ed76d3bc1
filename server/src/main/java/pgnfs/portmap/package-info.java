/**
 * Lets programs be found by their numbers (RFC 1833): ours by clients, and clients' by us. Uses rpc
 * and xdr, and knows nothing of what the programs do.
 */
@NullMarked
package pgnfs.portmap;

import org.jspecify.annotations.NullMarked;
