/**
 * Turns NFSv4.0, 4.1 and 4.2 operations into calls on a FileSystem and on nfs4.state. Uses fs, rpc,
 * xdr, access and state. Knows nothing of SQL or nfs3.
 */
@NullMarked
package pgnfs.nfs4;

import org.jspecify.annotations.NullMarked;
