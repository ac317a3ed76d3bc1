/** Where a database is and how to log in to it, as libpq has that. Uses base. */
@NullMarked
package pgnfs.db.url;

import org.jspecify.annotations.NullMarked;
