package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import pgnfs.base.Nanos;
import pgnfs.base.SteadyClock;
import pgnfs.db.Database;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.model.Point;

/** Finds the points of a volume's history that can be read, and keeps them to their schedules. */
public final class HistoryTables {
  /** A snapshot, and its place in a listing. */
  public record Snapshot(Name name, long cookie, Point point) {}

  private final Database database;
  private final long volume;
  private final SteadyClock clock;

  public HistoryTables(Database database, VolumeId volume, InstantSource clock) {
    this.database = database;
    this.volume = volume.value();
    this.clock = SteadyClock.of(clock);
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

  /**
   * Records how much time has passed, without which nothing ages, and frees the log from a time in
   * the future.
   *
   * @param isServer whether this process serves the volume
   * @return whether a clock has jumped
   */
  public boolean followClock(boolean isServer) {
    return database.run(
        sql -> {
          SteadyClock.Uptime uptime = clock.uptime();
          return sql.one(
              "SELECT follow_clock(?, ?, ?, ?, ?)",
              row -> row.getBoolean(1),
              volume,
              now(),
              uptime.boot(),
              uptime.nanos(),
              isServer);
        });
  }

  public void expireChanges() {
    database.run(sql -> sql.execute("SELECT expire_changes(?)", volume));
  }

  /** Returns the period of each schedule. */
  public List<Duration> periods() {
    return database.run(
        sql ->
            sql.list(
                "SELECT every FROM schedule WHERE volume_id = ?",
                row -> Duration.ofNanos(row.getLong(1)),
                volume));
  }

  /** Takes a schedule's snapshot, if that is due. */
  public void takeScheduled(Duration period) {
    database.run(
        sql -> sql.execute("SELECT take_scheduled(?, ?, ?)", volume, period.toNanos(), now()));
  }

  /** Deletes a schedule's snapshots that have had their time. */
  public void expireScheduled(Duration period) {
    database.run(
        sql -> sql.execute("SELECT expire_scheduled(?, ?, ?)", volume, period.toNanos(), now()));
  }

  private long now() {
    return Nanos.of(clock.instant());
  }

  private static Point point(ResultSet row) throws SQLException {
    return new Point(row.getLong(1), row.getLong(2));
  }
}
