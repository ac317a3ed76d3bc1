package pgnfs.leader;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.ClientRecords;

/**
 * The clients of one server. Only its active process can change them, and each call waits for as
 * long as the database is away.
 */
public record ClientTable(Database database, String server, Lease lease) implements ClientRecords {
  @Override
  public List<ClientRecord> list() {
    return run(
        sql ->
            sql.list(
                """
                SELECT kind, key, uses_deny_modes, lease_seconds, details, origin, reclaimable
                  FROM client
                 WHERE server = ?""",
                row ->
                    new ClientRecord(
                        ClientRecord.Kind.valueOf(row.getString(1)),
                        Bytes.wrap(row.getBytes(2)),
                        row.getBoolean(3),
                        Duration.ofSeconds(row.getInt(4)),
                        Bytes.wrap(row.getBytes(5)),
                        row.getString(6),
                        Optional.ofNullable(row.getBytes(7)).map(Bytes::wrap).orElse(null)),
                server));
  }

  @Override
  public void put(ClientRecord record) {
    run(
        sql ->
            sql.execute(
                """
                INSERT INTO client (server, kind, key, uses_deny_modes, lease_seconds, details, origin, reclaimable)
                VALUES (active_server(?, ?), ?, ?, ?, ?, ?, ?, ?)
                    ON CONFLICT (server, kind, key) DO UPDATE
                   SET uses_deny_modes = excluded.uses_deny_modes,
                       lease_seconds = excluded.lease_seconds,
                       details = excluded.details,
                       origin = excluded.origin,
                       reclaimable = excluded.reclaimable""",
                server,
                lease.token(),
                record.kind().name(),
                record.key().toArray(),
                record.usesDenyModes(),
                (int) record.lease().toSeconds(),
                record.details().toArray(),
                record.origin(),
                record.reclaimable() == null ? null : record.reclaimable().toArray()));
  }

  @Override
  public void remove(ClientRecord.Kind kind, Bytes key) {
    run(
        sql ->
            sql.execute(
                "DELETE FROM client WHERE server = (SELECT active_server(?, ?)) AND kind = ? AND key = ?",
                server,
                lease.token(),
                kind.name(),
                key.toArray()));
  }

  @Override
  public int incarnation() {
    return run(
        sql ->
            sql.one("SELECT incarnation FROM server WHERE name = ?", row -> row.getInt(1), server));
  }

  private <T> T run(Sql.Work<T> statement) {
    lease.awaitValid();
    return lease.patiently(() -> database.run(statement));
  }
}
