package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import pgnfs.base.Nanos;
import pgnfs.fs.VolumeId;
import pgnfs.model.Edit;
import pgnfs.model.Inode;
import pgnfs.posix.Draft;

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

  /** Returns the row for storing a draft that was laid over this row's state. */
  public LogRow next(Draft draft, Instant now) {
    long bytes = usedBytes;
    long files = usedFiles;
    for (Edit<Inode> edit : draft.inodes().values()) {
      if (edit.before() != null) {
        bytes -= edit.before().attributes().used();
        files--;
      }
      if (edit.after() != null) {
        bytes += edit.after().attributes().used();
        files++;
      }
    }
    return new LogRow(
        position + 1,
        ThreadLocalRandom.current().nextLong(),
        Math.max(time, Nanos.of(now)),
        bytes,
        files,
        keep,
        outside,
        cursor + draft.feed().events().size(),
        feed,
        ids.after(draft));
  }

  /** Returns the text of this row as a writer's. */
  String toText(VolumeId volume) {
    return LongStream.of(
                volume.value(),
                position,
                changeSet,
                time,
                usedBytes,
                usedFiles,
                keep,
                outside,
                cursor)
            .mapToObj(Long::toString)
            .collect(Collectors.joining(",", "(", feed ? ",t,w," : ",f,w,"))
        + ids.inode()
        + ","
        + ids.cookie()
        + ","
        + ids.blob()
        + ")";
  }
}
