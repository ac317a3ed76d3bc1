/** Turns the controller's calls into those of admin. Uses rpc, and knows nothing of node. */
@NullMarked
package pgnfs.csi.controller;

import org.jspecify.annotations.NullMarked;
