/**
 * Elects the active process for a server name, and keeps its lease and its clients. Uses db and fs.
 */
@NullMarked
package pgnfs.leader;

import org.jspecify.annotations.NullMarked;
