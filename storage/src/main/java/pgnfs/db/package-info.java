/** The pool of connections, the meaning of SQLSTATEs, and the schema. Uses base and db.url. */
@NullMarked
package pgnfs.db;

import org.jspecify.annotations.NullMarked;
