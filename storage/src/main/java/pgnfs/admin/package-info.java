/**
 * Administers volumes, claims, snapshots, schedules and grants by calls that are atomic and safe to
 * repeat. They fail with a {@link pgnfs.base.UserError}, whose code says why. Uses store.
 */
@NullMarked
package pgnfs.admin;

import org.jspecify.annotations.NullMarked;
