package pgnfs.maintenance;

import com.google.common.primitives.Longs;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;

/** What maintenance has to do, how far it has got, and when it last finished. */
public final class MaintenanceRecords {
  /** Stands in for a volume in the records of a task for the whole database. */
  public static final VolumeId NO_VOLUME = new VolumeId(0);

  /** A task's last whole pass. The volume is null for a task on the whole database. */
  public record Run(
      String task, @Nullable VolumeName volume, Instant finished, Duration took, long freedBytes) {}

  /**
   * What shows whether a volume needs a task.
   *
   * @param name null once it is deleted
   * @param position that of its log's last row
   * @param isAging whether it has history or a pin, which can run out while nothing is committed
   */
  public record Signs(
      VolumeId id,
      @Nullable VolumeName name,
      VolumePolicy policy,
      long position,
      boolean isAging,
      boolean hasExpiry,
      boolean hasRemnants) {}

  private final Database database;

  public MaintenanceRecords(Database database) {
    this.database = database;
  }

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
  public List<Signs> signs(@Nullable String server) {
    return database.runBulk(
        sql ->
            sql.list(
                """
        SELECT id, name, %s, last, history IS NOT NULL OR has_pin AS is_aging, has_expiry, has_remnants
          FROM all_volumes(), signs_of(id)
         WHERE server = coalesce(?, server) OR name IS NULL
         ORDER BY name"""
                    .formatted(VolumePolicy.COLUMNS),
                row ->
                    new Signs(
                        new VolumeId(row.getLong("id")),
                        name(row),
                        VolumePolicy.read(row),
                        row.getLong("last"),
                        row.getBoolean("is_aging"),
                        row.getBoolean("has_expiry"),
                        row.getBoolean("has_remnants")),
                server));
  }

  /** Returns what {@link #saveProgress} was last given for a pass that did not finish. */
  public Optional<long[]> progress(VolumeId volume, String task) {
    return database.runBulk(
        sql ->
            sql.first(
                "SELECT progress FROM upkeep WHERE volume_id = ? AND task = ? AND progress IS NOT NULL",
                row -> Longs.toArray(Arrays.asList((Long[]) row.getArray(1).getArray())),
                volume.value(),
                task));
  }

  public void saveProgress(VolumeId volume, String task, long[] progress) {
    database.runBulk(
        sql ->
            sql.execute(
                """
        INSERT INTO upkeep (volume_id, task, progress)
        SELECT id, ?, ? FROM the_volume(?), set_config('synchronous_commit', 'off', true)
         WHERE name IS NOT NULL
            ON CONFLICT (volume_id, task) DO UPDATE SET progress = excluded.progress""",
                task,
                progress,
                volume.value()));
  }

  /** Records a whole pass, with the volume's space if it measured that. */
  public void finish(
      VolumeId volume, String task, Instant now, Duration took, long freed, @Nullable Space space) {
    database.runBulk(
        sql ->
            sql.execute(
                """
        INSERT INTO upkeep (volume_id, task, finished, took, freed, stored, held)
        SELECT id, ?, ?, ?, ?, ?, ?
          FROM (SELECT id FROM all_volumes() WHERE name IS NOT NULL UNION ALL SELECT 0) known,
               set_config('synchronous_commit', 'off', true)
         WHERE id = ?
            ON CONFLICT (volume_id, task) DO UPDATE
           SET progress = NULL, finished = excluded.finished, took = excluded.took,
               freed = excluded.freed, stored = excluded.stored, held = excluded.held""",
                task,
                Nanos.of(now),
                took.toNanos(),
                freed,
                space == null ? null : space.stored(),
                space == null ? null : space.held(),
                volume.value()));
  }

  /**
   * Returns when a task for the whole database last finished, or else when the oldest volume was
   * made.
   */
  public Optional<Instant> lastFinished(String task) {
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

  private static @Nullable VolumeName name(ResultSet row) throws SQLException {
    String name = row.getString("name");
    return name == null ? null : new VolumeName(name);
  }
}
