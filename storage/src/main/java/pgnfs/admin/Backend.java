package pgnfs.admin;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One of PostgreSQL's processes. Its statement is left out, as that may hold a secret. PostgreSQL
 * shows the last three fields only for pgnfs's own role, unless that has pg_read_all_stats.
 *
 * @param waitEvent such as "IO: WALSync"
 */
public record Backend(
    int pid,
    @Nullable String role,
    @Nullable String application,
    @Nullable String state,
    @Nullable String waitEvent,
    @Nullable Double transactionSeconds) {
  static final String COLUMNS =
      """
      pid, usename, nullif(application_name, ''), state, wait_event_type || ': ' || wait_event,
      extract(epoch FROM clock_timestamp() - xact_start)::float8""";

  static Backend read(ResultSet row) throws SQLException {
    return new Backend(
        row.getInt(1),
        row.getString(2),
        row.getString(3),
        row.getString(4),
        row.getString(5),
        row.getObject(6, Double.class));
  }
}
