package pgnfs.postgres;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeId;

/**
 * Stores a draft of a few rows by one plain statement, to the same effect as {@code
 * commit_changes}. For a lone client, reading that function's arrays and starting its statements
 * costs more than the rows do.
 *
 * <p>The text depends only on how many rows of each kind there are, so the driver prepares each
 * shape once. All parts share one snapshot, so none can depend on another.
 */
final class ShortCommit {
  /** Enough for two writes. Beyond it, shapes would be too many to stay prepared. */
  private static final int MAX_ROWS = 9;

  /** Names the statement for the watchdog, and for whoever reads {@code pg_stat_activity}. */
  private static final String START = "/* commit_changes */ WITH ";

  private static final String UPDATE_INODE =
      """
      UPDATE inode
         SET mode = ?, links = ?, uid = ?, gid = ?, size = ?, used = ?, atime = ?, mtime = ?, ctime = ?,
             change = ?, parent = ?, entries = ?, layout = ?, xattrs = ?, verifier = ?, name = ?, acl = ?,
             since = ?
       WHERE\s""";

  /** Which of a row's columns {@link #UPDATE_INODE} and then the key take, counted from zero. */
  private static final int[] INODE_UPDATE = {
    4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 18, 19, 20, 22, 23, 24, 0, 1
  };

  private static final String EXTENT_KEY = " WHERE volume_id = ? AND inode_id = ? AND start = ?";

  private final StringBuilder text = new StringBuilder(2048).append(START);
  private final List<Object> values = new ArrayList<>();

  /** The parts that each return the place of one inode. */
  private final List<Integer> placed = new ArrayList<>();

  private int parts;

  /** Tells whether a draft is small, and needs none of what only the function does. */
  static boolean fits(DraftRows rows, LogRow next) {
    return next.keep() == 0 && rows.isPlain() && rows.size() > 0 && rows.size() <= MAX_ROWS;
  }

  /**
   * Builds the statement.
   *
   * @param places gives where an inode's row is, if that is known
   */
  ShortCommit(
      VolumeId volume,
      DraftRows rows,
      LongFunction<@Nullable String> places,
      LogRow last,
      LogRow next,
      boolean durable) {
    insertBlobs(volume, rows);
    for (int i = 0; i < rows.changedInodes.size(); i++) {
      updateInode(rows.changedInodes.rows().get(i), places.apply(rows.changedNumbers.get(i)));
    }
    for (List<Object> inode : rows.newInodes.rows()) {
      part("INSERT INTO inode VALUES " + marks(inode.size()) + " RETURNING ctid");
      values.addAll(inode);
      placed.add(parts);
    }
    for (long inode : rows.goneNumbers) {
      part("DELETE FROM inode WHERE volume_id = ? AND id = ?");
      Collections.addAll(values, volume.value(), inode);
    }
    each(
        rows.goneEntries,
        "DELETE FROM entry WHERE volume_id = ? AND directory_id = ? AND name = ?",
        0,
        1,
        4);
    insert("entry", rows.newEntries);
    each(rows.goneExtents, "DELETE FROM extent" + EXTENT_KEY, 0, 1, 2);
    each(
        rows.changedExtents,
        "UPDATE extent SET blob_id = ?, length = ?, blob_offset = ?, since = ?" + EXTENT_KEY,
        3,
        4,
        5,
        6,
        0,
        1,
        2);
    insert("extent", rows.newExtents);
    appendToLog(volume, last, next, !rows.blobs.isEmpty(), durable);
  }

  /** Commits, and returns the places of the changed inodes and then those of the new. */
  List<String> run(Sql sql) throws SQLException {
    return sql.one(
        text.toString(),
        row -> {
          List<String> places = new ArrayList<>();
          for (int i = 0; i < placed.size(); i++) {
            places.add(row.getString(2 + i));
          }
          return places;
        },
        values.toArray());
  }

  private void insertBlobs(VolumeId volume, DraftRows rows) {
    var blobs = new RowList();
    for (DraftRows.NewBlob blob : rows.blobs) {
      StoredBlob stored = blob.stored();
      blobs.row(volume.value()).add(blob.id()).add(stored.length()).add(stored.codec());
      blobs.addWord(blob.indexed() ? "t" : "f").add(stored.checksum()).add(stored.sums());
      blobs.add(stored.stored());
    }
    String contents = rows.packs ? "packed" : "plain";
    if (insert(
        "blob (volume_id, id, length, codec, indexed, checksum, sums, " + contents + ")", blobs)) {
      text.append(" RETURNING true");
    }
  }

  private void updateInode(List<Object> inode, @Nullable String place) {
    // With a place, the key is compared in a form that no index serves.
    part(
        UPDATE_INODE
            + (place == null
                ? "volume_id = ? AND id = ?"
                : "(volume_id = ? AND id = ?) IS TRUE AND ctid = ?")
            + " RETURNING ctid");
    pick(inode, INODE_UPDATE);
    if (place != null) {
      values.add(place);
    }
    placed.add(parts);
  }

  /**
   * Ends the statement. PostgreSQL runs a part when its result is first needed, and the others
   * last. So the blobs go first, as they may wait for an upload to extend their table; then locks
   * are no longer waited for; then comes the log's row. Its predecessor is locked, since the insert
   * alone would also succeed in a position that has been pruned.
   */
  private void appendToLog(
      VolumeId volume, LogRow last, LogRow next, boolean hasBlobs, boolean durable) {
    text.append(")\nINSERT INTO log VALUES (?, coalesce(CASE WHEN ")
        .append(hasBlobs ? "cardinality(ARRAY(TABLE part1)) > 0 AND " : "")
        .append(durable ? "" : "set_config('synchronous_commit', 'off', true) = 'off' AND ")
        .append(
            """
            set_config('lock_timeout', '2ms', true) = '2ms' THEN (
              SELECT position + 1 FROM log WHERE volume_id = ? AND position = ? AND change_set = ? FOR KEY SHARE)
            END, out_of_step(NULL::bigint)), ?, ?, ?, ?, 0, ?, ?, ?, 'w')
            RETURNING true""");
    Collections.addAll(values, volume.value(), volume.value(), last.position(), last.changeSet());
    Collections.addAll(values, next.changeSet(), next.time(), next.usedBytes(), next.usedFiles());
    Collections.addAll(values, next.outside(), next.cursor(), next.feed());
    for (int part : placed) {
      text.append(", coalesce((SELECT ctid FROM part").append(part);
      text.append("), out_of_step(NULL::tid))");
    }
  }

  private boolean insert(String table, RowList rows) {
    for (int i = 0; i < rows.size(); i++) {
      if (i == 0) {
        part("INSERT INTO " + table + " VALUES ");
      }
      text.append(i == 0 ? "" : ", ").append(marks(rows.rows().get(i).size()));
      values.addAll(rows.rows().get(i));
    }
    return rows.size() > 0;
  }

  private void each(RowList rows, String statement, int... columns) {
    for (List<Object> row : rows.rows()) {
      part(statement);
      pick(row, columns);
    }
  }

  private void pick(List<Object> row, int[] columns) {
    for (int column : columns) {
      values.add(row.get(column));
    }
  }

  private void part(String statement) {
    text.append(parts == 0 ? "" : "),\n").append("part").append(++parts).append(" AS (");
    text.append(statement);
  }

  private static String marks(int count) {
    return "(?" + ", ?".repeat(count - 1) + ")";
  }
}
