/** Reads keys and certificates. Uses no other package of pgnfs. */
@NullMarked
package pgnfs.base.pem;

import org.jspecify.annotations.NullMarked;
