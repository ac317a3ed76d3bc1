/** Reads and writes the rows, blobs and log of a volume. Uses db and model. */
@NullMarked
package pgnfs.store;

import org.jspecify.annotations.NullMarked;
