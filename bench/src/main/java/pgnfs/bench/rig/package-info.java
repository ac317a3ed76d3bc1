/**
 * A pgnfs to measure, and the means to put load on it. It is reached as users reach it: by its
 * commands, NFSv3 and SQL. Knows no experiment.
 */
@NullMarked
package pgnfs.bench.rig;

import org.jspecify.annotations.NullMarked;
