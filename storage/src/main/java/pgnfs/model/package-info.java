/** The rows that make up a volume, as immutable values. Uses fs. */
@NullMarked
package pgnfs.model;

import org.jspecify.annotations.NullMarked;
