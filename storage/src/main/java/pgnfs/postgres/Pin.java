package pgnfs.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.tree.Nanos;

/**
 * Keeps a point of a volume readable, for a long job that should hold no transaction open. It is a
 * hidden snapshot, which maintenance drops if this object's connection ends first.
 */
public final class Pin implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Pin.class);

  private record Row(VolumeId volume, long holder, Point point, long usedBytes, long usedFiles) {}

  private final Sql sql;
  private final InstantSource clock;
  private final Row row;

  private Pin(Sql sql, InstantSource clock, Row row) {
    this.sql = sql;
    this.clock = clock;
    this.row = row;
  }

  /**
   * Pins a snapshot, or for null the present.
   *
   * @throws SetupException if there is no such volume or snapshot
   */
  public static Pin take(
      Database database, VolumeName volume, @Nullable String snapshot, InstantSource clock) {
    try {
      var sql = new Sql(database.connect());
      try {
        return new Pin(
            sql,
            clock,
            sql.one(
                """
            SELECT volume_id, holder, position, change_set, used_bytes, used_files
              FROM take_pin(volume_for(?, false), ?, ?)""",
                found ->
                    new Row(
                        new VolumeId(found.getLong(1)),
                        found.getLong(2),
                        new Point(found.getLong(3), found.getLong(4)),
                        found.getLong(5),
                        found.getLong(6)),
                volume.value(),
                snapshot,
                Nanos.of(clock.instant())));
      } catch (SQLException e) {
        sql.connection().close();
        throw e;
      }
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  public VolumeId volume() {
    return row.volume();
  }

  public Point point() {
    return row.point();
  }

  public long usedBytes() {
    return row.usedBytes();
  }

  public long usedFiles() {
    return row.usedFiles();
  }

  /**
   * Shows that all that was read so far was whole.
   *
   * @throws SetupException if the pin may have been dropped
   */
  public void requireHeld() {
    try {
      if (sql.one(
          "SELECT EXISTS (SELECT FROM volume WHERE id = ? AND name IS NOT NULL)",
          found -> found.getBoolean(1),
          volume().value())) {
        return;
      }
    } catch (SQLException e) {
      throw new SetupException("The connection to the database was lost, so try again.");
    }
    throw new SetupException("The volume has been deleted meanwhile.");
  }

  @Override
  public void close() {
    try (Connection connection = sql.connection()) {
      sql.execute(
          "SELECT drop_pin(?, ?, ?)", volume().value(), row.holder(), Nanos.of(clock.instant()));
    } catch (SQLException e) {
      LOG.debug("The pin is left to maintenance.", e);
    }
  }
}
