/** Starts pgnfs and other programs as processes of their own, for tests and for benchmarks. */
@NullMarked
package pgnfs.launch;

import org.jspecify.annotations.NullMarked;
