package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.model.Point;

/** Finds the points of a volume's history that can be read. */
public final class HistoryTables {
  /** A snapshot, and its place in a listing. */
  public record Snapshot(Name name, long cookie, Point point) {}

  private final Database database;
  private final long volume;
  private final InstantSource clock;

  public HistoryTables(Database database, VolumeId volume, InstantSource clock) {
    this.database = database;
    this.volume = volume.value();
    this.clock = clock;
  }

  /** Returns the snapshots in cookie order. */
  public List<Snapshot> snapshots() {
    return database.run(
        sql ->
            sql.list(
                "SELECT position, change_set, name, cookie FROM snapshot WHERE volume_id = ? AND holder IS NULL ORDER BY cookie",
                row -> new Snapshot(Name.of(row.getString(3)), row.getLong(4), point(row)),
                volume));
  }

  /** Tells whether some snapshot shows a version of a file that has been replaced since. */
  public boolean wasInSnapshot(InodeId file) {
    String query =
        """
        SELECT count(*) > 0
          FROM (SELECT FROM inode_history h
                 WHERE volume_id = ? AND id = ? AND generation = ?
                   AND (SELECT min(position) FROM snapshot WHERE volume_id = ? AND position >= h.since AND holder IS NULL) < until
                 LIMIT 1) shown""";
    return database.run(sql -> sql.isTrue(query, volume, file.number(), file.generation(), volume));
  }

  /** Returns the point that an instant stands for, if it lies in the window of history. */
  public Optional<Point> atInstant(Instant instant) {
    return database.run(
        sql ->
            sql.first(
                """
                SELECT position, change_set FROM log
                 WHERE volume_id = ? AND position = (SELECT position_of_instant(?, ?, ?))""",
                HistoryTables::point,
                volume,
                volume,
                Nanos.of(instant),
                now()));
  }

  /** Returns the point at a position, if it lies in the window of history. */
  public Optional<Point> inWindow(long position) {
    return database.run(
        sql ->
            sql.first(
                """
                SELECT position, change_set FROM log
                 WHERE volume_id = ? AND position = ? AND position >= (SELECT window_start(?))""",
                HistoryTables::point,
                volume,
                position,
                volume));
  }

  private long now() {
    return Nanos.of(clock.instant());
  }

  private static Point point(ResultSet row) throws SQLException {
    return new Point(row.getLong(1), row.getLong(2));
  }
}
