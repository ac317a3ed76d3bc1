/** Reads certificates and keys in the forms that OpenSSL writes. Uses fs, for bytes. */
@NullMarked
package pgnfs.pem;

import org.jspecify.annotations.NullMarked;
