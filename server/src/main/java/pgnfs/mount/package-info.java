/** Serves MOUNT version 3. Uses fs, xdr, rpc and access. Knows nothing of nfs3. */
@NullMarked
package pgnfs.mount;

import org.jspecify.annotations.NullMarked;
