/** Reads and writes XDR (RFC 4506). Uses only values from fs, and knows no procedure. */
@NullMarked
package pgnfs.xdr;

import org.jspecify.annotations.NullMarked;
