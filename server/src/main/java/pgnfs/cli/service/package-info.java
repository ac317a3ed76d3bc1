/** Wires the RPC programs onto storage and a port. It is a part of cli, and holds no rule. */
@NullMarked
package pgnfs.cli.service;

import org.jspecify.annotations.NullMarked;
