/** Mounts claims on a node, by Linux's own calls. Uses rpc, and never sees the database. */
@NullMarked
package pgnfs.csi.node;

import org.jspecify.annotations.NullMarked;
