package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.base.Nanos;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.model.Answer;
import pgnfs.model.ChangeSet;
import pgnfs.model.Inode;

/**
 * One transaction in a volume's log, with what holds for the volume after it.
 *
 * @param changeSet a random number that tells this row from any other at its position
 * @param time in nanoseconds, and never less than that of the row before
 * @param keep rows written at or before this position are copied to history before they change
 * @param outside the position of the last row that did not come from a server's writer
 * @param cursor the change feed's last
 * @param feed whether the change feed is on
 * @param ids the highest that the volume has used
 */
public record LogRow(
    long position,
    long changeSet,
    long time,
    long usedBytes,
    long usedFiles,
    long keep,
    long outside,
    long cursor,
    boolean feed,
    LastIds ids) {
  /** Stands before a volume's first row. */
  public static final LogRow NONE = new LogRow(0, 0, 0, 0, 0, 0, 0, 0, false, new LastIds(0, 0, 0));

  static final String COLUMNS =
      "position, change_set, time, used_bytes, used_files, keep, outside, cursor, feed, last_inode, last_cookie, last_blob";

  /** Reads a row that starts with {@link #COLUMNS}. */
  static LogRow read(ResultSet row) throws SQLException {
    return new LogRow(
        row.getLong(1),
        row.getLong(2),
        row.getLong(3),
        row.getLong(4),
        row.getLong(5),
        row.getLong(6),
        row.getLong(7),
        row.getLong(8),
        row.getBoolean(9),
        new LastIds(row.getLong(10), row.getLong(11), row.getLong(12)));
  }

  /** Returns the writer's row for changes that were laid over this row's state. */
  public LogRow next(ChangeSet changes, Instant now) {
    long random = ThreadLocalRandom.current().nextLong();
    return with(changes, position + 1, random, Math.max(time, Nanos.of(now)));
  }

  /** Returns a row that has this one's totals and those of some changes. */
  LogRow with(ChangeSet changes, long newPosition, long newChangeSet, long newTime) {
    return new LogRow(
        newPosition,
        newChangeSet,
        newTime,
        usedBytes + changes.growth(Inode::chargedBytes),
        usedFiles + changes.growth(file -> 1),
        keep,
        outside,
        cursor + changes.events().size(),
        feed,
        ids.after(changes));
  }

  boolean isOutside() {
    return outside == position;
  }

  /** Returns this row's values in the order of the table's columns. */
  List<Object> columns(VolumeId volume, List<Answer> answers) {
    String origin = isOutside() ? "s" : "w";
    return List.of(
        volume.value(),
        position,
        changeSet,
        time,
        usedBytes,
        usedFiles,
        keep,
        outside,
        cursor,
        feed,
        origin,
        ids.inode(),
        ids.cookie(),
        ids.blob(),
        answers.isEmpty() ? Sql.Null.BYTES : AnswerColumn.write(answers));
  }
}
