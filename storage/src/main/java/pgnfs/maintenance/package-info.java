/**
 * Does what no client asks for: frees space, keeps schedules, runs VACUUM and finds damage.
 *
 * <p>Work is a {@link pgnfs.maintenance.Pass}, and the {@link pgnfs.maintenance.Scheduler} runs it.
 * {@link pgnfs.maintenance.Maintenance} chooses the passes for a server, {@link
 * pgnfs.maintenance.Cleanup} for {@code pgnfs vacuum}, and {@link
 * pgnfs.maintenance.EmergencyReclaim} on a full disk. It uses store, and knows nothing of a
 * server's caches or its writer. So it is safe inside a server, beside one, or with none.
 */
@NullMarked
package pgnfs.maintenance;

import org.jspecify.annotations.NullMarked;
