/**
 * The export rules: which clients may use which volumes, and as whom. It is a part of access. Uses
 * access.identity, fs and watch, and knows nothing of RPC.
 */
@NullMarked
package pgnfs.export;

import org.jspecify.annotations.NullMarked;
