package pgnfs.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Author;
import pgnfs.model.ChangeSet;
import pgnfs.model.Edit;
import pgnfs.model.Entry;

/**
 * Commits to a volume from a process that is not its server. The server follows each commit as it
 * follows an SQL writer's.
 *
 * <p>A transaction first stores its blobs, which holds up nobody. It then takes the log, so that
 * the rows stand still while a change is worked out and applied. It never waits for a row while it
 * has the log: it gives the log back, waits, and works the change out again.
 */
public final class OutsideWriter {
  /** As long as the server's own commits wait for a row. */
  private static final Duration WAIT_WITH_LOG = Duration.ofMillis(2);

  /** Well below PostgreSQL's deadlock_timeout, so that this side is the one to give way. */
  private static final Duration WAIT_WITH_ROWS = Duration.ofMillis(200);

  private static final long LONGEST_PAUSE_MILLIS = 500;

  /** Works out a change from the committed rows. It may be asked several times. */
  public interface Plan {
    /** Is told whether the change feed is on, and the ids of the blobs in their given order. */
    ChangeSet changes(boolean feed, List<Long> blobs);
  }

  private final Database database;
  private final VolumeName name;
  private final VolumeId volume;
  private final VolumeLog log;
  private final VolumePolicy policy;
  private final Author author;

  public OutsideWriter(Database database, VolumeName name) {
    this.database = database;
    this.name = name;
    volume =
        new VolumeId(
            database.administer(sql -> sql.number("SELECT volume_for(?, true)", name.value())));
    log = new VolumeLog(database, volume, database.clock());
    policy = log.settings().map(VolumeLog.Settings::policy).orElse(VolumePolicy.DEFAULT);
    author =
        database.administer(
            sql ->
                sql.one(
                    "SELECT role_author(), require_writable(?)",
                    row -> new Author(Bytes.wrap(row.getBytes(1))),
                    volume.value()));
  }

  /** Returns the role that this writes as. */
  public Author author() {
    return author;
  }

  public VolumeId volume() {
    return volume;
  }

  /** Returns the volume's settings as they were when this writer was made. */
  public VolumePolicy policy() {
    return policy;
  }

  /** Commits blobs and a change, if the quotas allow it. If the plan throws, nothing is stored. */
  public void write(List<StoredBlob> blobs, Plan plan) {
    database.administerAtomically(
        sql -> {
          if (sql.number("SELECT begin_writing(?)", name.value()) != volume.value()) {
            throw new UserError(
                UserError.Code.NOT_FOUND, "The volume " + name.value() + " was deleted meanwhile.");
          }
          return applyWhenUnlocked(sql, store(sql, blobs), plan);
        });
  }

  /** Frees the quota of files that have lost their last name, if there is no server to do that. */
  public void deleteOrphans() {
    database.administer(
        sql -> sql.execute("SELECT delete_orphans(?, now_nanos())", volume.value()));
  }

  /** Returns once NFS shows all that was committed. */
  public void sync() {
    database.administer(sql -> sql.execute("SELECT pgnfs.sync(?)", name.value()));
  }

  private ChangeSet applyWhenUnlocked(Sql sql, List<Long> blobs, Plan plan) throws SQLException {
    Savepoint start = sql.connection().setSavepoint();
    ChangeSet changes = ChangeSet.of(Map.of(), Map.of());
    for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      try {
        if (!changes.isEmpty()) {
          lockRowsOf(sql, changes);
        }
        LogRow row = log.begin(sql);
        changes = plan.changes(row.feed(), blobs);
        if (changes.isEmpty()) {
          sql.connection().rollback();
        } else {
          apply(sql, row, changes);
        }
        return changes;
      } catch (SQLException e) {
        if (new DatabaseException(e).kind() != DatabaseException.Kind.LOCKED) {
          throw e;
        }
        // This frees every row too, since PostgreSQL could not see a deadlock with one who sleeps.
        sql.connection().rollback(start);
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(pause));
      }
    }
  }

  /**
   * Queues for the names and files that an attempt wanted, so that a stream of SQL writers cannot
   * starve the next. Those change a directory only while they have the log.
   */
  private void lockRowsOf(Sql sql, ChangeSet changes) throws SQLException {
    List<Entry> names =
        changes.entries().values().stream().map(Edit::before).filter(Objects::nonNull).toList();
    limitWaits(sql, WAIT_WITH_ROWS);
    sql.execute(
        """
        SELECT FROM unnest(?::bigint[], ?::bytea[]) k (directory, key), LATERAL (
               SELECT FROM entry WHERE volume_id = ? AND directory_id = k.directory AND name = k.key FOR UPDATE) e""",
        names.stream().mapToLong(Entry::directory).toArray(),
        names.stream().map(entry -> entry.name().bytes().toArray()).toArray(byte[][]::new),
        volume.value());
    sql.execute(
        """
        SELECT FROM unnest(?::bigint[]) number, LATERAL (
               SELECT FROM inode WHERE volume_id = ? AND id = number AND type <> 'd' FOR NO KEY UPDATE) i""",
        changes.inodes().keySet().stream().mapToLong(Long::longValue).sorted().toArray(),
        volume.value());
    limitWaits(sql, Duration.ZERO);
  }

  private void apply(Sql sql, LogRow row, ChangeSet changes) throws SQLException {
    sql.execute("SELECT require_writable(?)", volume.value());
    // As for an SQL writer, a file that loses its last name counts as gone already.
    sql.execute(
        "SELECT require_room(?, ?, ?, ?, ?)",
        volume.value(),
        row.usedBytes(),
        row.usedFiles(),
        changes.growth(file -> file.attributes().links() > 0 ? file.chargedBytes() : 0),
        changes.growth(file -> file.attributes().links() > 0 ? 1 : 0));
    limitWaits(sql, WAIT_WITH_LOG);
    log.apply(sql, row, changes, policy);
    limitWaits(sql, Duration.ZERO);
  }

  /** Zero means no limit. On Citus the rows are on a worker, which only SET LOCAL reaches. */
  private static void limitWaits(Sql sql, Duration limit) throws SQLException {
    sql.script(
        "SET LOCAL citus.propagate_set_commands = local; SET LOCAL lock_timeout = "
            + limit.toMillis());
  }

  private List<Long> store(Sql sql, List<StoredBlob> blobs) throws SQLException {
    return sql.list(
        """
        SELECT store_blob(?, codec, length, checksum, stored, sums)
          FROM unnest(?::integer[], ?::integer[], ?::bytea[], ?::bytea[], ?::bytea[])
               AS b (codec, length, checksum, stored, sums)""",
        row -> row.getLong(1),
        volume.value(),
        blobs.stream().mapToInt(StoredBlob::codec).toArray(),
        blobs.stream().mapToInt(StoredBlob::length).toArray(),
        blobs.stream().map(blob -> blob.checksum().toArray()).toArray(byte[][]::new),
        blobs.stream().map(blob -> blob.stored().toArray()).toArray(byte[][]::new),
        blobs.stream().map(blob -> blob.sums().toArray()).toArray(byte[][]::new));
  }
}
