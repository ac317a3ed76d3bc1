/**
 * Puts storage under dCache's nfs4j, and nfs4j's programs on our RPC chain. Uses fs, rpc, export,
 * handle and lock, and holds no rule of its own. Only the Maven profile nfs4j builds it.
 */
@NullMarked
package pgnfs.nfs4j;

import org.jspecify.annotations.NullMarked;
