/** Targets for Jazzer, and the test that runs them. A target throws if it finds a fault. */
@NullMarked
package pgnfs.fuzz;

import org.jspecify.annotations.NullMarked;
