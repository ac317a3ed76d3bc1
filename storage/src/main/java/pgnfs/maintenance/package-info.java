/**
 * Frees space and finds damage. It works through postgres alone and knows nothing of a server's
 * caches, so it runs the same inside a server, beside one, or with none.
 */
@NullMarked
package pgnfs.maintenance;

import org.jspecify.annotations.NullMarked;
