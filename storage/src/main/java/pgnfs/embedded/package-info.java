/**
 * Runs a PostgreSQL server of pgnfs's own in a directory. Uses base and db.url, and knows nothing
 * of the schema.
 */
@NullMarked
package pgnfs.embedded;

import org.jspecify.annotations.NullMarked;
