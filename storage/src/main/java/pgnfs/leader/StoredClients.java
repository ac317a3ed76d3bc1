package pgnfs.leader;

import java.util.List;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.ClientRecords;

/** The client table, used only under the lease and patient with the database. */
public final class StoredClients implements ClientRecords {
  private final Lease lease;
  private final ClientTable table;

  public StoredClients(Lease lease, ClientTable table) {
    this.lease = lease;
    this.table = table;
  }

  @Override
  public List<ClientRecord> list() {
    return run(table::list);
  }

  @Override
  public void put(ClientRecord record) {
    run(() -> table.put(record));
  }

  @Override
  public void remove(ClientRecord.Kind kind, Bytes key) {
    run(() -> table.remove(kind, key));
  }

  @Override
  public int incarnation() {
    return run(table::incarnation);
  }

  private <T> T run(Supplier<T> statement) {
    lease.awaitValid();
    return lease.patiently(statement);
  }
}
