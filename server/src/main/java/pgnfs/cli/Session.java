package pgnfs.cli;

import java.util.function.Consumer;
import pgnfs.admin.Catalog;
import pgnfs.admin.VolumeAdmin;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;

/**
 * A short command's use of the database.
 *
 * @param description names the database to a person
 */
record Session(Database database, DatabaseAddress address, String description) {
  private static final int POOL_SIZE = 2;

  static void with(DatabaseOptions options, Consumer<Session> action) {
    use(options.open(), action);
  }

  /** For a command that has nothing to do in a new database, and so makes no embedded one. */
  static void withExisting(DatabaseOptions options, Consumer<Session> action) {
    use(options.openExisting(), action);
  }

  private static void use(ChosenDatabase chosen, Consumer<Session> action) {
    try (chosen) {
      // Ctrl-C, at a question for instance, should not leave the embedded database running.
      Runtime.getRuntime().addShutdownHook(new Thread(chosen::close));
      try (Database database = chosen.connect(POOL_SIZE)) {
        try {
          action.accept(new Session(database, chosen.address(), chosen.description()));
        } catch (DatabaseException e) {
          throw database.explain(e);
        }
      }
    }
  }

  Catalog catalog() {
    return new Catalog(database, database.clock());
  }

  VolumeAdmin admin(VolumeName volume) {
    return new VolumeAdmin(database, volume, database.clock());
  }

  /** Says what was done, and to which database. */
  void report(String done) {
    System.out.println(done + " in " + description + ".");
  }
}
