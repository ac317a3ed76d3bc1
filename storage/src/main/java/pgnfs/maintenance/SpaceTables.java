package pgnfs.maintenance;

import java.time.InstantSource;
import java.util.OptionalLong;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.store.HistoryTables;
import pgnfs.store.Space;

/** The statements that free a volume's space. Each is a short transaction. */
public final class SpaceTables {
  /**
   * A step of a sweep.
   *
   * @param last the id to go on after
   */
  public record Swept(long last, boolean hasMore, long blobs, Space space, long freed) {}

  private final Database database;
  private final long volume;
  private final InstantSource clock;

  public SpaceTables(Database database, VolumeId volume, InstantSource clock) {
    this.database = database;
    this.volume = volume.value();
    this.clock = clock;
  }

  public void abandonUploads() {
    database.runBulk(sql -> sql.execute("SELECT abandon_uploads(?)", volume));
  }

  /** Drops the unused among some blobs after an id. */
  public Swept sweep(long after) {
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT last, seen, stored, held, freed, has_more FROM sweep_blobs(?, ?)",
                row ->
                    new Swept(
                        row.getLong(1),
                        row.getBoolean(6),
                        row.getLong(2),
                        new Space(row.getLong(3), row.getLong(4)),
                        row.getLong(5)),
                volume,
                after));
  }

  /**
   * Queues for expiry what has left the window of history, or was pinned by a process that died.
   */
  public void releaseHistory() {
    database.runBulk(sql -> sql.execute("SELECT release_history(?, ?)", volume, now()));
  }

  /** Like those below, returns how many rows it deleted, or empty if nothing is left to do. */
  public OptionalLong expireHistory() {
    return count("SELECT expire_history(?)", volume);
  }

  public OptionalLong clearRemnants() {
    return count("SELECT clear_remnants(?)", volume);
  }

  public OptionalLong deleteOrphans() {
    return count("SELECT delete_orphans(?, ?)", volume, now());
  }

  /**
   * Stands in for a server that is not running: follows the clock, and prunes the log and the feed.
   */
  public OptionalLong pruneForServer() {
    new HistoryTables(database, new VolumeId(volume), clock).followClock(false);
    return count("SELECT prune_for_server(?)", volume);
  }

  /** Deletes some rows of a deleted volume. It counts bytes of contents, not rows. */
  public OptionalLong purge() {
    return count("SELECT purge_volume(?)", volume);
  }

  private OptionalLong count(String query, Object... values) {
    return database.runBulk(
        sql ->
            sql.one(
                query,
                row -> {
                  long count = row.getLong(1);
                  return row.wasNull() ? OptionalLong.empty() : OptionalLong.of(count);
                },
                values));
  }

  private long now() {
    return Nanos.of(clock.instant());
  }
}
