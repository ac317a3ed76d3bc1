/**
 * All the SQL: connections, the schema, and rows read and written. Uses fs, tree and pem. No {@code
 * SQLException} leaves it.
 */
@NullMarked
package pgnfs.postgres;

import org.jspecify.annotations.NullMarked;
