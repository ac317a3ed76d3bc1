/**
 * Accepts Kerberos tickets, and maps their principals to users. Uses watch, and values from fs.
 * Knows nothing of RPC.
 */
@NullMarked
package pgnfs.kerberos;

import org.jspecify.annotations.NullMarked;
