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
record ImportLock(Sql sql) implements AutoCloseable {
  /**
   * Does not wait.
   *
   * @throws UserError if another import has the directory
   */
  static ImportLock take(Database database, VolumeId volume, TreePath directory) {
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
    if (!sql.isTrue(
        "SELECT pg_try_advisory_lock(hashtextextended('import ' || encode(?, 'hex'), ?))",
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
