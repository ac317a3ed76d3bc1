package pgnfs.cli;

import java.util.Optional;
import pgnfs.base.FreeSpace;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.embedded.EmbeddedDatabase;

/**
 * The database that a command works on. An embedded one runs at least until this is closed.
 *
 * @param description names it to a person, without a password
 */
record ChosenDatabase(
    DatabaseAddress address, String description, Optional<EmbeddedDatabase> embedded)
    implements AutoCloseable {

  /** Opens a pool, which keeps room on the disk for an embedded database. */
  Database connect(int poolSize) {
    Optional<FreeSpace> disk = embedded.map(EmbeddedDatabase::freeSpace);
    Database database = Database.open(address, poolSize);
    disk.ifPresent(database.reserve()::measureBy);
    return database;
  }

  @Override
  public void close() {
    embedded.ifPresent(EmbeddedDatabase::close);
  }
}
