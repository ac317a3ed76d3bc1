package pgnfs.store;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.model.ChangeSet;

/** Appends to a volume's journal, and applies it. {@code R__04_journal.sql} has the rules. */
public final class JournalTable {
  /**
   * One plain statement, so that PostgreSQL starts its executor only once. The blobs go first, as
   * they may wait for an upload to extend their table. From then on a lock may belong to a
   * transaction that stays open for long. The row before is locked, since the insert alone would
   * also succeed in a position that has been pruned. The comment names the statement for the
   * watchdog.
   */
  private static final String APPEND =
      """
      /* append_journal */ WITH logged AS (
        INSERT INTO log
        SELECT ?, coalesce((SELECT position + 1 FROM log WHERE volume_id = ? AND position = ? AND change_set = ? FOR KEY SHARE),
                           out_of_step(NULL::bigint)),
               ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
         WHERE CASE WHEN pg_try_advisory_xact_lock(journal_lock(?))
                    THEN %s set_config('lock_timeout', '2ms', true) = '2ms' %s END
        RETURNING volume_id, position, keep)
      INSERT INTO journal SELECT *, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM logged""";

  /** Which of the statement's optional parts a commit needs. */
  private record Shape(boolean insertsBlobs, boolean holdsBlobs, boolean isDurable) {
    String statement() {
      return APPEND.formatted(
          (insertsBlobs ? "insert_blobs(?, ?, ?, ?) AND " : "")
              + (holdsBlobs ? "hold_blobs(?, ?, ?) AND " : ""),
          isDurable ? "" : "AND set_config('synchronous_commit', 'off', true) = 'off'");
    }
  }

  /**
   * The driver looks a prepared statement up by its text, which is quickest for the same object.
   */
  private static final Map<Shape, String> STATEMENTS = new ConcurrentHashMap<>();

  private final Database database;
  private final VolumeId volume;
  private final CtidCache ctids;

  public JournalTable(Database database, VolumeId volume, VolumeLog log) {
    this.database = database;
    this.volume = volume;
    ctids = log.ctids;
  }

  /** Tells whether there is a journal. On Citus, SQL writers lock on another node than commits. */
  public boolean isAvailable() {
    return !database.isDistributed();
  }

  /**
   * Like {@link VolumeLog#commit}, but leaves the rows in the journal.
   *
   * @return false if it stored nothing, because an SQL writer is open
   */
  public boolean append(
      LogRow last, LogRow next, ChangeSet changes, VolumePolicy policy, boolean durable) {
    long v = volume.value();
    var rows = new ChangeRows(volume, changes, next, policy, database.hasLz4(), false);
    List<@Nullable Object> values = new ArrayList<>(64);
    Collections.addAll(values, v, v, last.position(), last.changeSet());
    List<Object> row = next.columns(volume, changes.answers());
    values.addAll(row.subList(2, row.size()));
    values.add(v);
    String borrowed = RowList.arrayOf(changes.borrowedBlobs());
    String uploads = RowList.arrayOf(changes.endedUploads());
    var shape = new Shape(!changes.blobs().isEmpty(), borrowed != null || uploads != null, durable);
    if (shape.insertsBlobs()) {
      Collections.addAll(values, v, rows.blobs(), rows.blobData(), rows.compresses);
    }
    if (shape.holdsBlobs()) {
      Collections.addAll(values, v, borrowed, uploads);
    }
    values.addAll(rows.journalColumns());
    String statement = STATEMENTS.computeIfAbsent(shape, Shape::statement);
    return database.run(sql -> sql.execute(statement, values.toArray())) > 0;
  }

  /** Moves the tail into the tables, and tells whether an SQL writer was waiting for that. */
  public boolean apply() {
    Map<Long, String> hints = ctids.all();
    return database.run(
        sql ->
            sql.one(
                "/* apply_batch */ SELECT * FROM apply_batch(?, ?, ?)",
                row -> {
                  ctids.remember(row.getString(1));
                  return row.getBoolean(2);
                },
                volume.value(),
                RowList.arrayOf(hints.keySet()),
                CtidCache.toText(hints.values())));
  }

  public int tailLength() {
    return (int)
        database.run(sql -> sql.number("SELECT count(*) FROM tail(?)", volume.value())).longValue();
  }
}
