/** The experiments, one to a class, and the data that they write. Uses rig and figure. */
@NullMarked
package pgnfs.bench.experiment;

import org.jspecify.annotations.NullMarked;
