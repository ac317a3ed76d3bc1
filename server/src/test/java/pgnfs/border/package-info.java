/**
 * Shows that no call crosses an export rule. Each protocol has a table of its calls, which is
 * checked against what the server offers, and every row is tried by every {@link Crossing}.
 */
@NullMarked
package pgnfs.border;

import org.jspecify.annotations.NullMarked;
