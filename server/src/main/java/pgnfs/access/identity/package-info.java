/** Who a call is from: its credential, its flavor and its origin. Uses values from fs. */
@NullMarked
package pgnfs.access.identity;

import org.jspecify.annotations.NullMarked;
