/** What both plugins have: the socket, the identity, and the checks and codes of a call. */
@NullMarked
package pgnfs.csi.rpc;

import org.jspecify.annotations.NullMarked;
