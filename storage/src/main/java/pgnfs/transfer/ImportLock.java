package pgnfs.transfer;

import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;

/**
 * Keeps a second import out of a directory, where the two would take each other's partial files for
 * their own. It ends with this object's connection at the latest.
 */
public final class ImportLock implements AutoCloseable {
  private final Sql sql;

  private ImportLock(Sql sql) {
    this.sql = sql;
  }

  /**
   * Does not wait.
   *
   * @throws UserError if another import has the directory
   */
  public static ImportLock take(Database database, VolumeId volume, TreePath directory) {
    try {
      var lock = new ImportLock(new Sql(database.connect()));
      try {
        lock.acquire(volume, directory);
        return lock;
      } catch (SQLException | UserError e) {
        lock.close();
        throw e;
      }
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  private void acquire(VolumeId volume, TreePath directory) throws SQLException {
    // The lock of a host that has vanished would otherwise stay for hours.
    sql.execute(
        "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3");
    if (!sql.one(
        "SELECT pg_try_advisory_lock(hashtextextended('import ' || encode(?, 'hex'), ?))",
        row -> row.getBoolean(1),
        directory.bytes(),
        volume.value())) {
      throw new UserError(
          "Another import into that directory of the volume is running: wait for it, or stop it.");
    }
  }

  @Override
  public void close() {
    try (Connection connection = sql.connection()) {
      // Closing alone would return before the lock is free.
      sql.execute("SELECT pg_advisory_unlock_all()");
    } catch (SQLException e) {
      LoggerFactory.getLogger(ImportLock.class).debug("The lock has ended with its connection.", e);
    }
  }
}
