/**
 * Turns NFSv3 calls into FileSystem calls. Uses fs, xdr, rpc, access and state. Holds no POSIX
 * rule, and knows nothing of JDBC.
 */
@NullMarked
package pgnfs.nfs3;

import org.jspecify.annotations.NullMarked;
