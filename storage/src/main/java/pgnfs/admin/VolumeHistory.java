package pgnfs.admin;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;

/**
 * Looks into one volume's past. A point is a snapshot's name, or "@" and an instant. Paths are
 * given as bytes, and returned as the SQL API prints them. Every call fails with NOT_FOUND if there
 * is no such volume or point.
 */
public record VolumeHistory(Database database, VolumeName volume, InstantSource clock) {
  /** A row of {@code pgnfs.diff}. */
  public record Difference(
      String kind, String path, @Nullable String oldPath, String type, long size) {}

  /** A row of {@code pgnfs.versions}. */
  public record Version(
      @Nullable String point,
      @Nullable Instant time,
      String type,
      @Nullable Long size,
      @Nullable Long entries,
      @Nullable String mode,
      @Nullable Long inode,
      @Nullable Long uid,
      @Nullable String client,
      @Nullable String role) {}

  /**
   * Returns a point with its instant spelled out, so that it means the same later.
   *
   * @param mayLackAt whether an instant needs no "@", provided that no snapshot has that name
   */
  public String resolve(String point, boolean mayLackAt) {
    return database.administer(
        sql ->
            sql.one(
                """
                SELECT fixed_point(CASE WHEN may_lack_at AND parse_instant(point, now) IS NOT NULL
                                             AND NOT EXISTS (SELECT FROM pgnfs.snapshots(?) WHERE name = point)
                                        THEN '@' || point ELSE point END, now)
                  FROM (VALUES (?::text, ?::boolean, ?::bigint)) given (point, may_lack_at, now)""",
                row -> row.getString(1),
                volume.value(),
                point,
                mayLackAt,
                Nanos.of(clock.instant())));
  }

  /** Hands over, in order, what differs at or below a path between two points, or one and now. */
  public void diff(String from, @Nullable String to, Bytes path, Consumer<Difference> sink) {
    database.administerAtomically(
        sql ->
            sql.each(
                "SELECT * FROM pgnfs.diff(?, ?, ?, show_path('/'::bytea || ?))",
                row ->
                    new Difference(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getLong(5)),
                sink,
                volume.value(),
                from,
                to,
                path));
  }

  /** Hands over the states of a path, oldest first. */
  public void versions(Bytes path, Consumer<Version> sink) {
    database.administerAtomically(
        sql ->
            sql.each(
                "SELECT *, to_nanos(time) AS nanos FROM pgnfs.versions(?, show_path('/'::bytea || ?))",
                VolumeHistory::version,
                sink,
                volume.value(),
                path));
  }

  private static Version version(ResultSet row) throws SQLException {
    return new Version(
        row.getString("point"),
        row.getString("time") == null ? null : Nanos.toInstant(row.getLong("nanos")),
        row.getString("type"),
        row.getObject("size", Long.class),
        row.getObject("entries", Long.class),
        row.getString("mode"),
        row.getObject("inode", Long.class),
        row.getObject("uid", Long.class),
        row.getString("client"),
        row.getString("role"));
  }
}
