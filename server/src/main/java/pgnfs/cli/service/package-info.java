/** Wires the RPC programs onto storage. Uses fs and the protocol packages, and holds no rule. */
@NullMarked
package pgnfs.cli.service;

import org.jspecify.annotations.NullMarked;
