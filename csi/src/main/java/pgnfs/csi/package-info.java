/** The pgnfs-csi command, which parses flags and wires a plugin together. No package uses it. */
@NullMarked
package pgnfs.csi;

import org.jspecify.annotations.NullMarked;
