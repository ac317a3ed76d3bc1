package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.model.ChangeSet;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.Inode;

/** What a server needs in order to share a volume's log with SQL writers. */
public final class OutsideCommits {
  /** To follow more changed rows than this costs more than to start with empty caches. */
  private static final int MAX_TOUCHED = 10_000;

  /** The longest that new SQL writers are kept from a file at one time. */
  public static final Duration LONGEST_CLOSURE = Duration.ofSeconds(5);

  /** After the log's lock did not come, the writer does not wait for it again for this long. */
  private static final Duration HELD_FOR = Duration.ofMillis(500);

  /** The key of a name also stands for its directory and its file. */
  private static final String TOUCHED =
      """
      WITH keys AS (
             SELECT k.*, e.cookie, e.inode_id AS file
               FROM (SELECT DISTINCT inode_id, name
                       FROM (SELECT inode_id, name FROM touch WHERE volume_id = ? AND position > ? LIMIT ?) few) k
               LEFT JOIN LATERAL (
                    SELECT cookie, inode_id FROM entry
                     WHERE volume_id = ? AND directory_id = k.inode_id AND name = k.name LIMIT 1) e ON true),
           ids AS (SELECT inode_id, ''::bytea AS name FROM keys UNION SELECT file, '' FROM keys WHERE file IS NOT NULL)
      SELECT i.*, t.inode_id AS touched_id, t.name AS touched_name, t.cookie, t.file AS inode_id
        FROM (SELECT inode_id, name, NULL::bigint AS cookie, NULL::bigint AS file FROM ids
              UNION ALL SELECT * FROM keys WHERE name <> '') t
        LEFT JOIN LATERAL (
             SELECT %s FROM inode
              WHERE volume_id = ? AND id BETWEEN t.inode_id AND t.inode_id AND t.name = ''
              ORDER BY id DESC LIMIT 1) i ON true"""
          .formatted(InodeRow.COLUMNS);

  /** What SQL transactions have changed since some row of the log, as it stands at {@code last}. */
  public record Commits(LogRow last, ChangeSet changes) {}

  private final Database database;
  private final long volume;
  private long heldUntil = System.nanoTime(); // Only the writer uses this.

  public OutsideCommits(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume.value();
  }

  public long volume() {
    return volume;
  }

  /**
   * Returns what followed a row, or empty if that row is lost or more followed than can be told.
   */
  public Optional<Commits> since(LogRow known) {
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
          Map<Long, Edit<Inode>> inodes = new HashMap<>();
          Map<Entry.Key, Edit<Entry>> entries = new HashMap<>();
          if (last.get().position() > known.position()) {
            sql.list(
                TOUCHED,
                row -> collect(row, inodes, entries),
                volume,
                known.position(),
                MAX_TOUCHED,
                volume,
                volume);
            // A predecessor that was late to stop may have followed the keys, and so dropped them.
            String seen = "SELECT true FROM seen WHERE volume_id = ? AND position > ?";
            if (sql.first(seen, row -> true, volume, known.position()).isPresent()) {
              return Optional.empty();
            }
          }
          return Optional.of(new Commits(last.get(), ChangeSet.of(inodes, entries)));
        });
  }

  /**
   * Returns the files that others have changed since the last acknowledgement, or empty if that
   * cannot be told for the log up to a position.
   */
  public Optional<Set<Long>> unacknowledgedFiles(long upTo) {
    return database.inSnapshot(
        sql -> {
          long seen =
              sql.number("SELECT coalesce(max(position), 0) FROM seen WHERE volume_id = ?", volume);
          List<Long> files =
              sql.list(
                  "SELECT inode_id FROM touch WHERE volume_id = ? AND position > ? LIMIT ?",
                  row -> row.getLong(1),
                  volume,
                  seen,
                  MAX_TOUCHED);
          boolean isUnlisted =
              sql.isTrue(
                  """
                  SELECT count(*) > 0
                    FROM log
                   WHERE volume_id = ? AND position > ? AND position <= ? AND origin = 'r'""",
                  volume,
                  seen,
                  upTo);
          return isUnlisted || files.size() == MAX_TOUCHED
              ? Optional.empty()
              : Optional.of(Set.copyOf(files));
        });
  }

  /** Tells {@code pgnfs.sync} that NFS shows the log up to a row, and drops the keys up to it. */
  public void acknowledge(LogRow tip) {
    database.run(
        sql ->
            sql.execute(
                "SELECT acknowledge(?, ?, ?, ?)",
                volume,
                tip.outside(),
                tip.position(),
                tip.changeSet()));
  }

  /**
   * Runs an action while SQL transactions wait to commit, so that a stream of them cannot starve
   * the server's writer. Nothing rests on that, so the action also runs if the turn does not come
   * soon, and the turn ends by itself if this process stalls.
   */
  public void inTurn(Runnable action) {
    if (!tryInTurn(action)) {
      action.run();
    }
  }

  /** Tells whether the log's lock comes soon, which it does unless a transaction is keeping it. */
  public boolean isLogFree() {
    return tryInTurn(() -> {});
  }

  /** Returns the log's last row without taking its lock, if the volume is settled on the server. */
  public Optional<LogRow> endOfLog(String server) {
    return database.run(
        sql ->
            sql.first(
                """
                SELECT %s
                  FROM log
                 WHERE volume_id = ?
                   AND EXISTS (SELECT FROM volume WHERE id = ? AND server = ? AND name IS NOT NULL AND arrival IS NULL)
                 ORDER BY position DESC
                 LIMIT 1"""
                    .formatted(LogRow.COLUMNS),
                LogRow::read,
                volume,
                volume,
                server));
  }

  /**
   * Runs an action while no SQL transaction may start on these files, unless their gates are taken.
   */
  public <T> Optional<T> withGatesClosed(List<Inode> files, Supplier<T> action) {
    List<String> gates = new ArrayList<>();
    for (Inode file : files) {
      String name = HexFormat.of().formatHex(file.name().toArray());
      gates.add("gate_lock(%d, %d, '')".formatted(volume, file.number()));
      gates.add("gate_lock(%d, %d, decode('%s', 'hex'))".formatted(volume, file.parent(), name));
    }
    return tryLocking(String.join(", ", gates), LONGEST_CLOSURE.plusSeconds(1), action);
  }

  private boolean tryInTurn(Runnable action) {
    if (heldUntil - System.nanoTime() > 0) {
      return false;
    }
    Supplier<Boolean> turn =
        () -> {
          action.run();
          return true;
        };
    boolean ran = tryLocking(Long.toString(volume), Duration.ofSeconds(1), turn).isPresent();
    if (!ran) {
      heldUntil = System.nanoTime() + HELD_FOR.toNanos();
    }
    return ran;
  }

  /**
   * Runs an action under advisory locks, if they come soon. They end by themselves at the limit.
   */
  private <T> Optional<T> tryLocking(String keys, Duration limit, Supplier<T> action) {
    // The result is kept even if the transaction then fails to end, since the action has happened.
    var result = new AtomicReference<T>();
    database.tryHolding(
        """
        SELECT set_config('lock_timeout', '100ms', true),
               set_config('idle_in_transaction_session_timeout', '%dms', true);
        SELECT pg_advisory_xact_lock(key) FROM unnest(ARRAY[%s]::bigint[]) key"""
            .formatted(limit.toMillis(), keys),
        () -> result.set(action.get()));
    return Optional.ofNullable(result.get());
  }

  private static boolean collect(
      ResultSet row, Map<Long, Edit<Inode>> inodes, Map<Entry.Key, Edit<Entry>> entries)
      throws SQLException {
    long inode = row.getLong("touched_id");
    byte[] bytes = row.getBytes("touched_name");
    if (bytes.length == 0) {
      inodes.put(inode, Edit.external(InodeRow.read(row)));
    } else {
      var name = new Name(Bytes.wrap(bytes));
      var entry = new Entry(inode, name, row.getLong("cookie"), row.getLong("inode_id"));
      entries.put(entry.key(), Edit.external(row.wasNull() ? null : entry));
    }
    return true;
  }
}
