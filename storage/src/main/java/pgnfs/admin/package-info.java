/** Creates, changes and deletes volumes, snapshots, schedules and grants. Uses store. */
@NullMarked
package pgnfs.admin;

import org.jspecify.annotations.NullMarked;
