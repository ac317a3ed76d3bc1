package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.VolumeHistory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.Cleanup;

/**
 * A short command's use of the database that its flags name. It connects when it is first used, and
 * {@link PgnfsCommand} closes it after the command. Subclasses add parameters.
 */
class Session extends DatabaseOptions implements AutoCloseable {
  /** An import's writer uses two connections at once, and its reader lists one directory ahead. */
  private static final int POOL_SIZE = 4;

  /** For a command that has nothing to do in a new database, and so makes no embedded one. */
  static final class Existing extends Session {
    @Override
    ChosenDatabase open() {
      return openExisting();
    }
  }

  private @Nullable ChosenDatabase chosen;
  private @Nullable Database database;

  Database database() {
    if (database == null) {
      chosen = open();
      // Ctrl-C, at a question for instance, should not leave the embedded database running.
      Runtime.getRuntime().addShutdownHook(new Thread(chosen::close));
      database = chosen.connect(POOL_SIZE);
    }
    return database;
  }

  /** Names the database to a person. */
  String description() {
    database();
    return requireNonNull(chosen).description();
  }

  DatabaseAddress address() {
    database();
    return requireNonNull(chosen).address();
  }

  Catalog catalog() {
    return new Catalog(database(), database().clock());
  }

  VolumeHistory history(VolumeName volume) {
    return new VolumeHistory(database(), volume, database().clock());
  }

  Cleanup cleanup() {
    return new Cleanup(database(), database().clock());
  }

  /** Says what was done, and to which database. */
  void report(String done) {
    System.out.println(done + " in " + description() + ".");
  }

  /** Turns a statement's failure into a sentence, and returns any other failure as it is. */
  Throwable explain(Throwable failure) {
    return database != null && failure instanceof DatabaseException e
        ? database.explain(e)
        : failure;
  }

  @Override
  public void close() {
    try (ChosenDatabase last = chosen) {
      if (database != null) {
        database.close();
      }
    }
  }
}
