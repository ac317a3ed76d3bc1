package pgnfs.maintenance;

import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.fs.VolumeId;
import pgnfs.store.Space;

/**
 * Records each pass in the database and with the observer, and logs failures without repeating
 * itself.
 */
final class TaskRecorder {
  private static final Logger LOG = LoggerFactory.getLogger(TaskRecorder.class);

  private final MaintenanceRecords records;
  private final InstantSource clock;
  private final Observer observer;
  private final Set<Map.Entry<Task, VolumeId>> failing = ConcurrentHashMap.newKeySet();

  TaskRecorder(MaintenanceRecords records, InstantSource clock, Observer observer) {
    this.records = records;
    this.clock = clock;
    this.observer = observer;
  }

  void finished(Task task, VolumeId volume, Duration took, long freedBytes, @Nullable Space space) {
    failing.remove(Map.entry(task, volume));
    observer.finished(task, volume, took, freedBytes, space);
    try {
      records.finish(volume, task.label(), clock.instant(), took, freedBytes, space);
    } catch (DatabaseException e) {
      LOG.debug("The pass is done, but not recorded.", e); // The disk may be full.
    }
  }

  void failed(Task task, VolumeId volume, RuntimeException cause) {
    // An outage is reported by whoever serves clients.
    if (cause instanceof DatabaseException e
        && e.kind() != DatabaseException.Kind.OTHER
        && e.kind() != DatabaseException.Kind.DISK_FULL) {
      LOG.debug("The task {} is put off.", task.label(), cause);
      return;
    }
    observer.failed(task);
    if (failing.add(Map.entry(task, volume))) {
      LOG.warn("The maintenance task {} failed, and will be tried again.", task.label(), cause);
    }
  }
}
