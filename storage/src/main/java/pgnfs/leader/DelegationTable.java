package pgnfs.leader;

import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.DelegationRecords;
import pgnfs.fs.VolumeId;

/** The delegations of one server. Only its active process can change them. */
public record DelegationTable(Database database, String server, Lease lease)
    implements DelegationRecords {
  private static final Logger LOG = LoggerFactory.getLogger(DelegationTable.class);

  @Override
  public List<DelegationRecord> list() {
    Sql.RowReader<DelegationRecord> reader =
        row ->
            new DelegationRecord(
                new DelegationRecord.Key(
                    Bytes.wrap(row.getBytes("client")),
                    new VolumeId(row.getLong("volume_id")),
                    row.getLong("block"),
                    DelegationRecord.Kind.valueOf(row.getString("kind"))),
                Bytes.wrap(row.getBytes("files")));
    String query = "SELECT client, volume_id, block, kind, files FROM delegation WHERE server = ?";
    lease.awaitValid();
    return lease.patiently(() -> database.run(sql -> sql.list(query, reader, server)));
  }

  @Override
  public boolean put(DelegationRecord record) {
    try {
      database.run(sql -> store(sql, record));
      return true;
    } catch (DatabaseException e) {
      LOG.debug("A delegation could not be recorded.", e);
      return false;
    }
  }

  private int store(Sql sql, DelegationRecord record) throws SQLException {
    DelegationRecord.Key key = record.key();
    if (record.files().isEmpty()) {
      return sql.execute(
          """
          DELETE FROM delegation
           WHERE server = (SELECT active_server(?, ?))
             AND client = ? AND volume_id = ? AND block = ? AND kind = ?""",
          server,
          lease.token(),
          key.client().toArray(),
          key.volume().value(),
          key.block(),
          key.kind().name());
    }
    return sql.execute(
        """
        INSERT INTO delegation (server, client, volume_id, block, kind, files)
        VALUES (active_server(?, ?), ?, ?, ?, ?, ?)
            ON CONFLICT (server, client, volume_id, block, kind) DO UPDATE SET files = excluded.files""",
        server,
        lease.token(),
        key.client().toArray(),
        key.volume().value(),
        key.block(),
        key.kind().name(),
        record.files().toArray());
  }
}
