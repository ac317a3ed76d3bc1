package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.ReadOnly;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Point;

/**
 * Keeps a point of a volume readable for a long job, and reads it. That takes a {@link
 * SnapshotPin}, or where none can be written a {@link TransactionPin}.
 */
public abstract sealed class Pin implements AutoCloseable permits SnapshotPin, TransactionPin {
  /** The columns of a snapshot or of the log that a {@link Row} is read from. */
  static final String COLUMNS = "volume_id, position, change_set, used_bytes, used_files";

  record Row(VolumeId volume, Point point, long usedBytes, long usedFiles) {
    static Row read(ResultSet found) throws SQLException {
      return new Row(
          new VolumeId(found.getLong(1)),
          new Point(found.getLong(2), found.getLong(3)),
          found.getLong(4),
          found.getLong(5));
    }
  }

  public final Database database;
  private final Row row;

  Pin(Database database, Row row) {
    this.database = database;
    this.row = row;
  }

  /**
   * Pins a point, or for null the present.
   *
   * @throws UserError if there is no such volume or point
   */
  public static Pin take(
      Database database, VolumeName volume, @Nullable String point, InstantSource clock) {
    return take(database, volume, point, clock, false);
  }

  /**
   * Pins the newest point that the tables show without the journal. That is the present, unless the
   * tail cannot be applied, as on a replica.
   */
  public static Pin takeApplied(Database database, VolumeName volume, InstantSource clock) {
    return take(database, volume, null, clock, true);
  }

  private static Pin take(
      Database database,
      VolumeName volume,
      @Nullable String point,
      InstantSource clock,
      boolean isApplied) {
    if (database.administer(ReadOnly::of).isEmpty()) {
      try {
        SnapshotPin pin = SnapshotPin.write(database, volume, point, clock);
        if (!isApplied || pin.tryApplyJournal()) {
          return pin;
        }
        pin.close();
      } catch (SQLException e) {
        var failure = new DatabaseException(e);
        // The pool's connections may be older than the setting.
        if (!failure.isReadOnly() && failure.kind() != DatabaseException.Kind.DISK_FULL) {
          throw database.explain(e);
        }
      }
    }
    try {
      return TransactionPin.begin(database, volume, point, isApplied);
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

  public TreeTables tree() {
    return new TreeTables(this::read, volume(), OptionalLong.of(point().position()));
  }

  public BlobTable blobs() {
    return new BlobTable(database, this::read, volume());
  }

  /**
   * Shows that all that was read so far was whole.
   *
   * @throws UserError if the pin may have been dropped
   */
  public abstract void requireHeld();

  @Override
  public abstract void close();

  /** Runs a query where the point can be seen, and fails with a {@link DatabaseException}. */
  public abstract <T> T read(Sql.Work<T> query);
}
