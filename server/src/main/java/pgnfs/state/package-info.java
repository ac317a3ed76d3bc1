/** What the clients of all protocols hold, by file. Uses lock and access, and knows no wire. */
@NullMarked
package pgnfs.state;

import org.jspecify.annotations.NullMarked;
