package pgnfs.admin;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;

/**
 * A volume as it is listed. Its usage leaves out buffered writes.
 *
 * @param space as the last sweep found it
 * @param history zero if it keeps none, as for {@code feed}
 * @param historyStart the oldest instant that can be read
 * @param origin null unless it is a fork
 * @param claim its id among the {@link Claims}, even if that is deleted, or else null
 */
public record VolumeSummary(
    VolumeName name,
    String server,
    long usedBytes,
    long usedFiles,
    Instant created,
    VolumePolicy policy,
    Space space,
    Duration history,
    @Nullable Instant historyStart,
    Duration feed,
    @Nullable Origin origin,
    @Nullable String claim) {
  /** Takes the time now, and then a condition on the volume {@code v}. */
  static final String QUERY =
      """
      SELECT name, claim, server, used_bytes, used_files, created, stored, held, shared, %s,
             history, window_reach(id, ?) AS reach, v.feed, origin_time, (SELECT name FROM the_volume(v.origin_id)) AS origin
        FROM all_volumes() v LEFT JOIN upkeep ON volume_id = id AND task = 'sweep', log_end(id) tip
       WHERE\s"""
          .formatted(VolumePolicy.COLUMNS);

  /**
   * What a fork started as.
   *
   * @param volume its present name, or null if it has been deleted
   */
  public record Origin(@Nullable String volume, Instant time) {}

  static VolumeSummary read(ResultSet row) throws SQLException {
    Instant forked = instant(row, "origin_time");
    return new VolumeSummary(
        new VolumeName(row.getString("name")),
        row.getString("server"),
        row.getLong("used_bytes"),
        row.getLong("used_files"),
        Nanos.toInstant(row.getLong("created")),
        VolumePolicy.read(row),
        Space.read(row),
        Duration.ofNanos(row.getLong("history")),
        instant(row, "reach"),
        Duration.ofNanos(row.getLong("feed")),
        forked == null ? null : new Origin(row.getString("origin"), forked),
        row.getString("claim"));
  }

  private static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
    Long nanos = row.getObject(column, Long.class);
    return nanos == null ? null : Nanos.toInstant(nanos);
  }
}
