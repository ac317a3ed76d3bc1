package pgnfs.maintenance;

import com.google.common.primitives.Longs;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;

/** What maintenance has to do, how far it has got, and when it last finished. */
public record MaintenanceRecords(Database database) {
  /** Stands in for a volume in the records of a task for the whole database. */
  public static final VolumeId NO_VOLUME = new VolumeId(0);

  /** A task's last whole pass. The volume is null for a task on the whole database. */
  public record Run(
      String task, @Nullable VolumeName volume, Instant finished, Duration took, long freedBytes) {}

  /** Returns each task's last pass, by volume and task. Fails as a person's command does. */
  public List<Run> lastRuns() {
    return database.administer(
        sql ->
            sql.list(
                """
        SELECT task, name, finished, took, freed
          FROM upkeep LEFT JOIN all_volumes() ON id = volume_id
         WHERE finished IS NOT NULL AND (name IS NOT NULL OR volume_id = 0)
         ORDER BY name, task""",
                row ->
                    new Run(
                        row.getString(1),
                        name(row),
                        Nanos.toInstant(row.getLong(3)),
                        Duration.ofNanos(row.getLong(4)),
                        row.getLong(5))));
  }

  /** Returns the volumes of a server, or for null of all, and any server's deleted ones. */
  List<Signs> signs(@Nullable String server) {
    return signs(server, Set.of(), 0, 0);
  }

  /** Returns those of them that are deleted, or wanted, or have the given bits under a mask. */
  List<Signs> signs(@Nullable String server, Set<VolumeId> wanted, long mask, long bits) {
    String query =
        """
        SELECT id, name, %s, stored, held, shared, s.*, history IS NOT NULL AS has_history, feed IS NOT NULL AS has_feed
          FROM all_volumes() LEFT JOIN upkeep ON volume_id = id AND task = 'sweep', signs_of(id) s
         WHERE name IS NULL OR (server = coalesce(?, server) AND (id & ? = ? OR id IN (SELECT unnest(?::bigint[]))))
         ORDER BY name"""
            .formatted(VolumePolicy.COLUMNS);
    long[] ids = wanted.stream().mapToLong(VolumeId::value).toArray();
    return database.run(
        sql -> sql.list(query, MaintenanceRecords::readSigns, server, mask, bits & mask, ids));
  }

  /** Returns what {@link #saveProgress} was last given for a pass that did not finish. */
  Optional<long[]> progress(VolumeId volume, Task task) {
    return database.run(
        sql ->
            sql.first(
                "SELECT progress FROM upkeep WHERE volume_id = ? AND task = ? AND progress IS NOT NULL",
                row -> Longs.toArray(numbers(row, "progress")),
                volume.value(),
                task.label()));
  }

  void saveProgress(VolumeId volume, Task task, long[] progress) {
    database.runBulk(
        sql ->
            sql.execute(
                """
        INSERT INTO upkeep (volume_id, task, progress)
        SELECT id, ?, ? FROM the_volume(?), set_config('synchronous_commit', 'off', true)
         WHERE name IS NOT NULL
            ON CONFLICT (volume_id, task) DO UPDATE SET progress = excluded.progress""",
                task.label(),
                progress,
                volume.value()));
  }

  /** Records a whole pass, with the volume's space if it measured that. */
  void finish(VolumeId volume, Task task, Instant now, Duration took, Pass.Outcome outcome) {
    Space space = outcome.space();
    database.runBulk(
        sql ->
            sql.execute(
                """
        INSERT INTO upkeep (volume_id, task, finished, took, freed, stored, held, shared)
        SELECT id, ?, ?, ?, ?, ?, ?, ?
          FROM (SELECT id FROM all_volumes() WHERE name IS NOT NULL UNION ALL SELECT 0) known,
               set_config('synchronous_commit', 'off', true)
         WHERE id = ?
            ON CONFLICT (volume_id, task) DO UPDATE
           SET progress = NULL, finished = excluded.finished, took = excluded.took,
               freed = excluded.freed, stored = excluded.stored, held = excluded.held, shared = excluded.shared""",
                task.label(),
                Nanos.of(now),
                took.toNanos(),
                outcome.freedBytes(),
                space == null ? null : space.stored(),
                space == null ? null : space.held(),
                space == null ? null : space.shared(),
                volume.value()));
  }

  /**
   * Returns when a task for the whole database last finished, or else when the oldest volume was
   * made.
   */
  Optional<Instant> lastFinished(String task) {
    return database.runBulk(
        sql ->
            sql.first(
                """
        SELECT time
          FROM coalesce((SELECT finished FROM upkeep WHERE volume_id = 0 AND task = ?), (SELECT min(created) FROM all_volumes())) time
         WHERE time IS NOT NULL""",
                row -> Nanos.toInstant(row.getLong(1)),
                task));
  }

  private static Signs readSigns(ResultSet row) throws SQLException {
    return new Signs(
        new VolumeId(row.getLong("id")),
        name(row),
        VolumePolicy.read(row).compression(),
        Space.read(row),
        row.getLong("last"),
        row.getLong("last_time"),
        row.getLong("outside"),
        numbers(row, "periods"),
        row.getBoolean("has_history"),
        row.getBoolean("has_feed"),
        row.getBoolean("has_pin"),
        row.getBoolean("has_expiry"),
        row.getBoolean("has_remnants"));
  }

  private static List<Long> numbers(ResultSet row, String column) throws SQLException {
    return List.of((Long[]) row.getArray(column).getArray());
  }

  private static @Nullable VolumeName name(ResultSet row) throws SQLException {
    String name = row.getString("name");
    return name == null ? null : new VolumeName(name);
  }
}
