/** Takes samples, compares, keeps, prints and draws them. Knows nothing of pgnfs. */
@NullMarked
package pgnfs.bench.figure;

import org.jspecify.annotations.NullMarked;
