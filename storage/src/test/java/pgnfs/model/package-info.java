/**
 * Judges storage by a plain in-memory file system, on seeded random steps. Uses only the FileSystem
 * API and the fixtures, and shares no rule with the code that it judges.
 */
@NullMarked
package pgnfs.model;

import org.jspecify.annotations.NullMarked;
