package pgnfs.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.store.RowStatement.Table;

/**
 * Stores a draft of a few rows by one plain statement, to the same effect as {@code
 * commit_changes}. For a lone client, reading that function's arrays and starting its statements
 * costs more than the rows do.
 *
 * <p>The text has no values in it, so each connection prepares each shape once. The parts share one
 * snapshot, and none sees another's rows. Unlike the function, this waits for a lock on a whole
 * table, which PostgreSQL takes before the statement can set a timeout.
 */
final class ShortCommit {
  /** Enough for two writes. Beyond it, shapes would be too many to stay prepared. */
  private static final int MAX_ROWS = 9;

  /** Names the statement for the watchdog, and for whoever reads {@code pg_stat_activity}. */
  private static final String START = "/* commit_changes */ WITH ";

  private static final Table INODE =
      new Table(
          "inode",
          """
          volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime,
          birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since""",
          "volume_id, id");
  private static final Table ENTRY =
      new Table(
          "entry",
          "volume_id, directory_id, cookie, inode_id, name, since",
          "volume_id, directory_id, name");
  private static final Table EXTENT =
      new Table(
          "extent",
          "volume_id, inode_id, start, blob_id, length, blob_offset, since",
          "volume_id, inode_id, start");
  private static final String BLOB = "volume_id, id, length, codec, indexed, checksum, sums, ";
  private static final Table PLAIN_BLOB = new Table("blob", BLOB + "plain", "volume_id, id");
  private static final Table PACKED_BLOB = new Table("blob", BLOB + "packed", "volume_id, id");

  private static final String CHANGING =
      """
      mode, links, uid, gid, size, used, atime, mtime, ctime, birth_time, change, parent, entries,
      layout, xattrs, verifier, name, acl, since""";
  private static final RowStatement UPDATE_INODE = INODE.update(CHANGING, "%s");

  /** The key is compared in a form that no index serves, so the row is fetched by its place. */
  private static final RowStatement UPDATE_INODE_AT =
      INODE.update(CHANGING, "(%s) IS TRUE AND ctid = ?");

  private static final RowStatement UPDATE_EXTENT =
      EXTENT.update("blob_id, length, blob_offset, since", "%s");
  private static final RowStatement DELETE_INODE = INODE.delete();
  private static final RowStatement DELETE_ENTRY = ENTRY.delete();
  private static final RowStatement DELETE_EXTENT = EXTENT.delete();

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
      insert(INODE, List.of(inode));
      returnPlace();
    }
    rows.goneNumbers.forEach(inode -> add(DELETE_INODE, List.of(volume.value(), inode)));
    rows.goneEntries.rows().forEach(entry -> add(DELETE_ENTRY, entry));
    insert(ENTRY, rows.newEntries.rows());
    rows.goneExtents.rows().forEach(extent -> add(DELETE_EXTENT, extent));
    rows.changedExtents.rows().forEach(extent -> add(UPDATE_EXTENT, extent));
    insert(EXTENT, rows.newExtents.rows());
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
    if (blobs.size() > 0) {
      insert(rows.packs ? PACKED_BLOB : PLAIN_BLOB, blobs.rows());
      text.append(" RETURNING true");
    }
  }

  private void updateInode(List<Object> inode, @Nullable String place) {
    add(place == null ? UPDATE_INODE : UPDATE_INODE_AT, inode);
    if (place != null) {
      values.add(place);
    }
    returnPlace();
  }

  private void returnPlace() {
    text.append(" RETURNING ctid");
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
            END, out_of_step(NULL::bigint)), ?, ?, ?, ?, 0, ?, ?, ?, 'w', ?, ?, ?)
            RETURNING true""");
    Collections.addAll(values, volume.value(), volume.value(), last.position(), last.changeSet());
    Collections.addAll(values, next.changeSet(), next.time(), next.usedBytes(), next.usedFiles());
    Collections.addAll(values, next.outside(), next.cursor(), next.feed());
    Collections.addAll(values, next.ids().inode(), next.ids().cookie(), next.ids().blob());
    for (int part : placed) {
      text.append(", coalesce((SELECT ctid FROM part").append(part);
      text.append("), out_of_step(NULL::tid))");
    }
  }

  private void insert(Table table, List<List<Object>> rows) {
    if (!rows.isEmpty()) {
      part(table.insert(rows.size()));
      rows.forEach(values::addAll);
    }
  }

  private void add(RowStatement statement, List<Object> row) {
    part(statement.text());
    statement.columns().forEach(column -> values.add(row.get(column)));
  }

  private void part(String statement) {
    text.append(parts == 0 ? "" : "),\n").append("part").append(++parts).append(" AS (");
    text.append(statement);
  }
}
