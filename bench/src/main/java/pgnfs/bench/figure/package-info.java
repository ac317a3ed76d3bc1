/** Takes samples, compares them and prints them. Knows nothing of pgnfs. */
@NullMarked
package pgnfs.bench.figure;

import org.jspecify.annotations.NullMarked;
