/**
 * A pgnfs to measure, its peer, and the means to put load on them. pgnfs is reached as users reach
 * it: by its commands, NFS, JMX and SQL. Knows no experiment.
 */
@NullMarked
package pgnfs.bench.rig;

import org.jspecify.annotations.NullMarked;
