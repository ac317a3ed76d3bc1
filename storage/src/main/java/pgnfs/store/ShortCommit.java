package pgnfs.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.model.Inode;

/**
 * Stores a few rows by one plain statement, to the same effect as {@code commit_changes}. For a
 * lone client, parsing that function's arrays and starting its statements costs more than the rows
 * do. Both take the same {@link ChangeRows}, whose values are in the order of the tables' columns.
 *
 * <p>The text has no values in it, so each connection prepares each shape once. Unlike the
 * function, this waits for a lock on a whole table, which PostgreSQL takes before the statement can
 * set a timeout.
 */
final class ShortCommit implements Sql.Work<String> {
  /** Enough for two writes. Beyond it, shapes would be too many to stay prepared. */
  private static final int MAX_ROWS = 12;

  private static final String UPDATE_INODE =
      """
      UPDATE inode SET (mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent,
                        entries, layout, xattrs, verifier, target, name, acl, since) =\s""";

  private static final String UPDATE_EXTENT =
      "UPDATE extent SET blob_id = ?, length = ?, blob_offset = ?, since = ? WHERE volume_id = ? AND inode_id = ? AND start = ?";

  /** The comment names the statement for the watchdog, and in {@code pg_stat_activity}. */
  private final StringBuilder text = new StringBuilder(2048).append("/* commit_changes */ WITH ");

  private final List<Object> values = new ArrayList<>();
  private final List<String> updates = new ArrayList<>();
  private int parts;

  /** Tells whether the rows are few, and need none of what only the function does. */
  static boolean fits(ChangeRows rows) {
    return rows.size() > 0 && rows.size() <= MAX_ROWS && rows.isPlain();
  }

  ShortCommit(
      VolumeId volume,
      ChangeRows rows,
      CtidCache ctids,
      LogRow last,
      LogRow next,
      boolean durable) {
    long v = volume.value();
    List<String> blobs = new ArrayList<>();
    for (List<Object> blob : rows.wholeBlobs()) {
      blobs.add(part("INSERT INTO blob VALUES " + marks(blob) + " RETURNING true", blob));
    }
    for (List<Object> inode : rows.changedInodes.rows()) {
      updateInode(inode, ctids);
    }
    for (List<Object> inode : rows.newInodes.rows()) {
      part("INSERT INTO inode VALUES " + marks(inode), inode);
    }
    for (Inode file : rows.goneInodes) {
      part("DELETE FROM inode WHERE volume_id = ? AND id = ?", List.of(v, file.number()));
      if (file.attributes().used() > 0) {
        part("DELETE FROM extent WHERE volume_id = ? AND inode_id = ?", List.of(v, file.number()));
      }
    }
    for (List<Object> extent : rows.changedExtents.rows()) {
      part(UPDATE_EXTENT, extent.subList(3, extent.size()));
      values.addAll(extent.subList(0, 3));
    }
    replace("entry", v, "directory_id = ? AND name = ?", rows.goneEntries, rows.newEntries);
    replace("extent", v, "inode_id = ? AND start BETWEEN ? AND ?", rows.erased, rows.newExtents);
    appendToLog(volume, last, next, blobs, durable);
  }

  /** Commits, and returns what the function would. */
  @Override
  public String run(Sql sql) throws SQLException {
    return sql.one(text.toString(), row -> row.getString(1), values.toArray());
  }

  /** At a known ctid the key is compared in a form that no index serves. */
  private void updateInode(List<Object> row, CtidCache ctids) {
    String ctid = ctids.of((Long) row.get(1));
    String key = "volume_id = ? AND id = ?";
    String where = ctid == null ? key : "(" + key + ") IS TRUE AND ctid = ?";
    List<Object> changing = row.subList(4, row.size());
    String update = UPDATE_INODE + marks(changing) + " WHERE " + where;
    updates.add(part(update + " RETURNING id::text || ctid::text", changing));
    values.addAll(row.subList(0, 2));
    if (ctid != null) {
      values.add(ctid);
    }
  }

  /** Deletes rows and then inserts others, which may need their keys. */
  private void replace(String table, long volume, String key, RowList gone, RowList added) {
    boolean inserts = !added.rows().isEmpty();
    List<String> deletes = new ArrayList<>();
    for (List<Object> row : gone.rows()) {
      String delete = "DELETE FROM " + table + " WHERE volume_id = ? AND " + key;
      deletes.add(part(delete + (inserts ? " RETURNING true" : ""), List.of(volume)));
      values.addAll(row);
    }
    if (inserts) {
      List<String> marks = added.rows().stream().map(ShortCommit::marks).toList();
      String source = "(VALUES " + String.join(", ", marks) + ") v WHERE " + after(deletes);
      part("INSERT INTO " + table + " SELECT * FROM " + source + "true", List.of());
      added.rows().forEach(values::addAll);
    }
  }

  /**
   * Ends the statement. The blobs go first, as they may wait for an upload to extend their table;
   * then locks are no longer waited for; then comes the log's row, and then the rest. The row's
   * predecessor is locked, since the insert alone would also succeed in a position that has been
   * pruned.
   */
  private void appendToLog(
      VolumeId volume, LogRow last, LogRow next, List<String> blobs, boolean durable) {
    List<Object> row = next.columns(volume);
    List<Object> rest = row.subList(2, row.size());
    text.append("\nINSERT INTO log VALUES (?, coalesce(CASE WHEN ")
        .append(after(blobs))
        .append(durable ? "" : "set_config('synchronous_commit', 'off', true) = 'off' AND ")
        .append(
            """
            set_config('lock_timeout', '2ms', true) = '2ms' THEN (
              SELECT position + 1 FROM log WHERE volume_id = ? AND position = ? AND change_set = ? FOR KEY SHARE)
            END, out_of_step(NULL::bigint))""")
        .append(", ?".repeat(rest.size()))
        .append(") RETURNING ''");
    Collections.addAll(values, volume.value(), volume.value(), last.position(), last.changeSet());
    values.addAll(rest);
    for (String update : updates) {
      text.append(" || coalesce((TABLE " + update + "), out_of_step(''::text))");
    }
  }

  /** Adds a statement as a common table expression, and returns its name. */
  private String part(String statement, List<Object> parameters) {
    String name = "part" + ++parts;
    text.append(parts == 1 ? "" : ",\n").append(name).append(" AS (").append(statement).append(')');
    values.addAll(parameters);
    return name;
  }

  /**
   * Returns the start of a condition that makes some parts run first. PostgreSQL runs a part when
   * its result is first needed, and the others last.
   */
  private static String after(List<String> names) {
    var condition = new StringBuilder();
    names.forEach(name -> condition.append("cardinality(ARRAY(TABLE " + name + ")) >= 0 AND "));
    return condition.toString();
  }

  private static String marks(List<Object> row) {
    return "(?" + ", ?".repeat(row.size() - 1) + ")";
  }
}
