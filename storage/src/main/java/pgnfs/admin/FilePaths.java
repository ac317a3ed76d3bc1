package pgnfs.admin;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;
import pgnfs.store.RowList;

/** Finds the paths of files that are known by their numbers. */
public record FilePaths(Sql.Runner connection) {
  /**
   * Returns a path for each file that has one, as the SQL API prints it. While somebody has locked
   * a whole table, none has.
   *
   * @param view that of all the files. For the past, the paths are those of that time
   */
  public Map<Long, String> of(VolumeId volume, View view, List<Long> inodes) {
    Map<Long, String> paths = new HashMap<>();
    try {
      connection.run(
          sql ->
              sql.list(
                  "SELECT number, path_at(?, ?, number) FROM unnest(?::bigint[]) number",
                  row -> paths.put(row.getLong(1), row.getString(2)) == null,
                  volume.value(),
                  view.kind() == View.Kind.PAST ? view.position() : Long.MAX_VALUE,
                  RowList.arrayOf(inodes)));
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.LOCKED) {
        throw e;
      }
    }
    paths.values().removeIf(Objects::isNull);
    return paths;
  }
}
