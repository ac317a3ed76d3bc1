package pgnfs.replica;

import com.google.common.collect.Maps;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's row on either side.
 *
 * @param schedule the period of the schedule that took it, or zero
 * @param source if replication brought it, its change set at the source
 */
record Snapshot(
    String name, long position, long changeSet, long time, long schedule, @Nullable Long source) {
  /** Returns a volume's snapshots by name, the oldest first. */
  static Map<String, Snapshot> allOf(Link link, long volume) {
    String query =
        """
        SELECT name, position, change_set, time, schedule, source
          FROM snapshot
         WHERE volume_id = ? AND holder IS NULL AND position IS NOT NULL
         ORDER BY position""";
    List<Snapshot> all = link.run(sql -> sql.list(query, Snapshot::read, volume));
    return Maps.uniqueIndex(all, Snapshot::name);
  }

  boolean isCopyOf(@Nullable Snapshot original) {
    return original != null && source != null && source == original.changeSet;
  }

  private static Snapshot read(ResultSet row) throws SQLException {
    return new Snapshot(
        row.getString(1),
        row.getLong(2),
        row.getLong(3),
        row.getLong(4),
        row.getLong(5),
        row.getObject(6, Long.class));
  }
}
