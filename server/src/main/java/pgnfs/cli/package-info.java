/**
 * The commands: reads flags and variables, wires storage and the NFS service together, and talks to
 * the person at the terminal. Knows no SQL and nothing of the wire.
 */
@NullMarked
package pgnfs.cli;

import org.jspecify.annotations.NullMarked;
