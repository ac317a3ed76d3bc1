/** Reads and writes XDR (RFC 4506). Uses only Bytes from fs, and knows no protocol. */
@NullMarked
package pgnfs.xdr;

import org.jspecify.annotations.NullMarked;
