/** The pool of connections, the meaning of SQLSTATEs, and the schema. Uses base. */
@NullMarked
package pgnfs.db;

import org.jspecify.annotations.NullMarked;
