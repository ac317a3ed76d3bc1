package pgnfs.admin;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Database;
import pgnfs.db.ReadOnly;

/**
 * What {@code serve} processes say of themselves, so that it can be read wherever the database can.
 * A report is text that storage does not look into. Every method fails as a person's command does.
 */
public record ProcessReports(Database database) {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /**
   * A server name.
   *
   * @param holder the active process, or null if none is connected. A replica knows only which was
   *     the last to take the name
   * @param incarnation counts the times that the name was taken
   * @param reports the recent ones of all its processes
   */
  public record Server(
      String name, @Nullable String holder, int incarnation, List<String> reports) {}

  /** Replaces the report of a process. */
  public void write(long process, String server, String report) {
    database.administer(
        sql -> {
          // Nothing else would end a standby's wait for a host that has vanished.
          sql.connection().setNetworkTimeout(Runnable::run, (int) TIMEOUT.toMillis());
          return sql.execute(
              """
              INSERT INTO process_report (process, server, written, report)
              VALUES (?, ?, clock_timestamp(), ?)
                  ON CONFLICT (process) DO UPDATE
                 SET written = excluded.written, report = excluded.report""",
              process,
              server,
              report);
        });
  }

  /** Drops a process's report, and those of any that died over an hour ago. */
  public void remove(long process) {
    database.administer(
        sql ->
            sql.execute(
                "DELETE FROM process_report WHERE process = ? OR written < now() - interval '1 hour'",
                process));
  }

  /** Returns what the database takes on its disk. On Citus, that is the coordinator's part. */
  public long databaseBytes() {
    return database.administer(sql -> sql.number("SELECT pg_database_size(current_database())"));
  }

  /** Ages are by the database's clock, as those of a writer and a reader may differ. */
  public List<Server> read(Duration maxAge) {
    if (database.administer(ReadOnly::of).orElse(null) == ReadOnly.REPLICA) {
      // A replica has neither the primary's locks nor the rows of an unlogged table.
      return database.administer(
          sql ->
              sql.list(
                  "SELECT name, holder, incarnation FROM server ORDER BY name",
                  row -> new Server(row.getString(1), row.getString(2), row.getInt(3), List.of())));
    }
    return database.administer(
        sql ->
            sql.list(
                """
                SELECT name,
                       (SELECT holder
                          FROM pg_locks
                         WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND objsubid = 1
                           AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                           AND (classid::bigint << 32 | objid::bigint) = token
                         LIMIT 1),
                       incarnation,
                       ARRAY(SELECT report
                               FROM process_report
                              WHERE server = name AND abs(extract(epoch FROM now() - written)) * 1000 < ?
                              ORDER BY process)
                  FROM server
                 ORDER BY name""",
                row ->
                    new Server(
                        row.getString(1),
                        row.getString(2),
                        row.getInt(3),
                        List.of((String[]) row.getArray(4).getArray())),
                maxAge.toMillis()));
  }
}
