/**
 * Decides which clients may use which volumes, and as whom. Uses fs, log, and credentials from rpc.
 * Knows no RPC program.
 */
@NullMarked
package pgnfs.export;

import org.jspecify.annotations.NullMarked;
