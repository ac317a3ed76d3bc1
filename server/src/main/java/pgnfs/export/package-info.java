/**
 * Decides which clients may use which volumes, and as whom. Uses fs, log, watch, and credentials
 * from rpc. Knows no RPC program.
 */
@NullMarked
package pgnfs.export;

import org.jspecify.annotations.NullMarked;
