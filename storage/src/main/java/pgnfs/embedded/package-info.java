/**
 * Runs a PostgreSQL server of pgnfs's own in a directory. Uses only the address and the exception
 * of postgres, and knows nothing of the schema.
 */
@NullMarked
package pgnfs.embedded;

import org.jspecify.annotations.NullMarked;
