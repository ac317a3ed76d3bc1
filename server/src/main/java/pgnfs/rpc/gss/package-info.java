/**
 * RPCSEC_GSS (RFC 2203): security contexts, and the signing and encryption of calls and replies.
 * Uses rpc and xdr, and gets its keys from kerberos.
 */
@NullMarked
package pgnfs.rpc.gss;

import org.jspecify.annotations.NullMarked;
