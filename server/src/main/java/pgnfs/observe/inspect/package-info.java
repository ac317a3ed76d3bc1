/**
 * Looks into a running service: who keeps it busy, which calls wait and why, and what clients hold.
 * Its records are the JSON that docs/monitoring.md promises. Nothing here runs on a call's thread.
 */
@NullMarked
package pgnfs.observe.inspect;

import org.jspecify.annotations.NullMarked;
