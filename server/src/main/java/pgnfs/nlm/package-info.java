/**
 * Locks for NFSv3: the Network Lock Manager, version 4 (RFC 1813 appendix II), and the Network
 * Status Monitor, which X/Open's XNFS defines in chapters 9 to 11. Uses state, access, rpc and
 * portmap. Knows NFSv4 only as other owners in the tables of locks and shares.
 */
@NullMarked
package pgnfs.nlm;

import org.jspecify.annotations.NullMarked;
