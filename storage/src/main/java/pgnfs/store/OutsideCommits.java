package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.model.Entry;

/** What a server needs in order to share a volume's log with SQL writers. */
public final class OutsideCommits {
  /** To follow more changed rows than this costs more than to start with empty caches. */
  private static final int MAX_TOUCHED = 10_000;

  private static final String TOUCHED =
      """
      SELECT i.*, t.inode_id AS touched_id, t.name AS touched_name, e.cookie, e.inode_id
        FROM (SELECT DISTINCT inode_id, name
                FROM (SELECT inode_id, name FROM touch WHERE volume_id = ? AND position > ? LIMIT ?) few) t
        LEFT JOIN LATERAL (
             SELECT %s FROM inode WHERE volume_id = ? AND id = t.inode_id AND t.name = '' LIMIT 1) i ON true
        LEFT JOIN LATERAL (
             SELECT cookie, inode_id FROM entry
              WHERE volume_id = ? AND directory_id = t.inode_id AND name = t.name LIMIT 1) e ON true"""
          .formatted(InodeRow.COLUMNS);

  private final Database database;
  private final long volume;

  public OutsideCommits(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume.value();
  }

  /**
   * Returns what followed a row, or empty if that row is lost or more followed than can be told.
   */
  public Optional<Touched> since(LogRow known) {
    return database.inSnapshot(
        sql -> {
          Optional<LogRow> last =
              sql.first(
                  """
                  SELECT %s
                    FROM (SELECT * FROM log WHERE volume_id = ? ORDER BY position DESC LIMIT 1) tip
                   WHERE EXISTS (SELECT FROM log WHERE volume_id = ? AND position = ? AND change_set = ?)
                     AND NOT EXISTS (SELECT FROM log WHERE volume_id = ? AND position > ? AND origin <> 's')
                     AND NOT EXISTS (SELECT FROM touch WHERE volume_id = ? AND position > ? OFFSET ?)"""
                      .formatted(LogRow.COLUMNS),
                  LogRow::read,
                  volume,
                  volume,
                  known.position(),
                  known.changeSet(),
                  volume,
                  known.position(),
                  volume,
                  known.position(),
                  MAX_TOUCHED);
          if (last.isEmpty()) {
            return Optional.empty();
          }
          var touched = new Touched(last.get(), new HashMap<>(), new HashMap<>());
          if (last.get().position() > known.position()) {
            sql.list(
                TOUCHED,
                row -> collect(row, touched),
                volume,
                known.position(),
                MAX_TOUCHED,
                volume,
                volume);
          }
          return Optional.of(touched);
        });
  }

  /** Tells {@code pgnfs.sync} that NFS shows the log up to a position. */
  public void acknowledge(long position) {
    database.run(
        sql ->
            sql.execute(
                """
                INSERT INTO seen (volume_id, position)
                SELECT id, ? FROM the_volume(?), set_config('synchronous_commit', 'off', true)
                 WHERE name IS NOT NULL
                    ON CONFLICT (volume_id) DO UPDATE SET position = excluded.position""",
                position,
                volume));
  }

  /**
   * Runs an action while SQL transactions wait to commit, so that a stream of them cannot starve
   * the server's writer. Nothing rests on that, so the action also runs if the turn does not come
   * soon, and the turn ends by itself if this process stalls.
   */
  public void inTurn(Runnable action) {
    var ran = new AtomicBoolean();
    database.tryHolding(
        """
        SELECT set_config('lock_timeout', '100ms', true),
               set_config('idle_in_transaction_session_timeout', '1s', true);
        SELECT pg_advisory_xact_lock(%d::bigint)"""
            .formatted(volume),
        () -> {
          ran.set(true);
          action.run();
        });
    if (!ran.get()) {
      action.run();
    }
  }

  private static Touched collect(ResultSet row, Touched touched) throws SQLException {
    long inode = row.getLong("touched_id");
    byte[] bytes = row.getBytes("touched_name");
    if (bytes.length == 0) {
      touched.inodes().put(inode, Optional.ofNullable(InodeRow.read(row)));
    } else {
      var name = new Name(Bytes.wrap(bytes));
      var entry = new Entry(inode, name, row.getLong("cookie"), row.getLong("inode_id"));
      touched.entries().put(entry.key(), row.wasNull() ? Optional.empty() : Optional.of(entry));
    }
    return touched;
  }
}
