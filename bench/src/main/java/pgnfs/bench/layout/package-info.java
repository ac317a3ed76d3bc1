/**
 * Ways to keep the contents of files in tables, through JDBC alone. There is no server, no cache
 * and no metadata, so that only the tables differ. Knows no experiment.
 */
@NullMarked
package pgnfs.bench.layout;

import org.jspecify.annotations.NullMarked;
