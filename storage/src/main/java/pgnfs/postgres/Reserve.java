package pgnfs.postgres;

import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A little of the database's disk, set aside for VACUUM. That may need a page for a table's
 * visibility map, and without one could never free the room of deleted files on a disk that is
 * full.
 */
public final class Reserve {
  private static final Logger LOG = LoggerFactory.getLogger(Reserve.class);

  private static final int PAGES = 256;
  private static final int ROWS_PER_PAGE = 88;

  private final Database database;

  public Reserve(Database database) {
    this.database = database;
  }

  /** Sets aside what is missing, or as much of that as there is. */
  public void fill() {
    try {
      database.runBulk(
          sql -> {
            sql.connection()
                .setAutoCommit(false); // The pool rolls back, which leaves pages but no rows.
            return sql.execute(
                """
            INSERT INTO reserve
            SELECT '' FROM generate_series(1, ? * (? - pg_relation_size('reserve') / 8192))""",
                ROWS_PER_PAGE,
                PAGES);
          });
    } catch (DatabaseException e) {
      LOG.debug("The reserve was not filled.", e);
    }
  }

  /**
   * Runs work, and if that finds the disk full, once more with the reserve given up.
   *
   * @param wasFull whether any failure may have that cause. A new connection that cannot write
   *     PostgreSQL's cache of the catalog fails with no telling SQLSTATE
   * @param exclusively runs its argument while nobody else takes the room
   */
  public void backUp(Runnable work, boolean wasFull, Consumer<Runnable> exclusively) {
    try {
      work.run();
    } catch (DatabaseException e) {
      if (!wasFull && e.kind() != DatabaseException.Kind.DISK_FULL) {
        throw e;
      }
      exclusively.accept(
          () -> {
            database.runBulk(sql -> sql.execute("SELECT release_reserve()"));
            try {
              work.run();
            } finally {
              fill();
            }
          });
    }
  }
}
