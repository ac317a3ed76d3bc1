package pgnfs.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.LockTimeout;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeName;

/**
 * A pin that holds no transaction open. It is a hidden snapshot, which maintenance drops if this
 * object's connection ends first.
 */
final class SnapshotPin extends Pin {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotPin.class);

  private final Sql sql;
  private final InstantSource clock;
  private final long holder;

  private SnapshotPin(Database database, Row row, Sql sql, InstantSource clock, long holder) {
    super(database, row);
    this.sql = sql;
    this.clock = clock;
    this.holder = holder;
  }

  static SnapshotPin write(
      Database database, VolumeName volume, @Nullable String point, InstantSource clock)
      throws SQLException {
    var sql = new Sql(database.connect());
    try {
      return sql.one(
          "SELECT " + COLUMNS + ", holder FROM take_pin(volume_for(?, false), ?, ?)",
          found -> new SnapshotPin(database, Row.read(found), sql, clock, found.getLong("holder")),
          volume.value(),
          point,
          Nanos.of(clock.instant()));
    } catch (SQLException e) {
      sql.connection().close();
      throw e;
    }
  }

  /** Applies the tail, unless it is locked or damaged or the disk is full. */
  boolean tryApplyJournal() {
    try {
      sql.execute(LockTimeout.around("apply_journal(?)", Duration.ofSeconds(5)), volume().value());
      return true;
    } catch (SQLException e) {
      LOG.debug("The tail stays in the journal.", e);
      return false;
    }
  }

  @Override
  public void requireHeld() {
    try {
      if (sql.one(
          "SELECT EXISTS (SELECT FROM volume WHERE id = ? AND name IS NOT NULL)",
          found -> found.getBoolean(1),
          volume().value())) {
        return;
      }
    } catch (SQLException e) {
      throw new UserError("The connection to the database was lost, so try again.");
    }
    throw new UserError("The volume has been deleted meanwhile.");
  }

  @Override
  public void close() {
    try (Connection connection = sql.connection()) {
      sql.execute("SELECT drop_pin(?, ?, ?)", volume().value(), holder, Nanos.of(clock.instant()));
    } catch (SQLException e) {
      LOG.debug("The pin is left to maintenance.", e);
    }
  }

  @Override
  public <T> T read(Sql.Work<T> query) {
    return database.run(query);
  }
}
