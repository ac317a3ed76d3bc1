/**
 * JMH benchmarks of parts of pgnfs, in one process with them. Those of code that is not public are
 * in the package of that code. Knows no experiment.
 */
@NullMarked
package pgnfs.bench.micro;

import org.jspecify.annotations.NullMarked;
