package pgnfs.nfs4j;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.dcache.nfs.status.NoGraceException;
import org.dcache.nfs.v4.ClientRecoveryStore;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Grace;
import pgnfs.nfs4.state.Principal;

/**
 * nfs4j's memory of its clients, in the records that the native engine keeps. Either engine thus
 * waits for the other's clients. nfs4j lets no NFSv4.0 client reclaim, so none is recorded.
 */
public final class StoredClients implements ClientRecoveryStore {
  private static final ClientRecord.Kind KIND = ClientRecord.Kind.NFS41;

  private final Grace grace;
  private final Duration lease;
  private final Set<Bytes> recorded = ConcurrentHashMap.newKeySet();

  /** Who established each client. Its opens are reclaimed in the names of their own users. */
  private final Map<Bytes, Bytes> principals = new ConcurrentHashMap<>();

  /** The grace period ends on time only if {@link Grace#endIfDue} is called regularly. */
  public StoredClients(Grace grace, Duration lease) {
    this.grace = grace;
    this.lease = lease;
  }

  /** A client gets no new state before {@link #reclaimClient}, so its record waits until then. */
  @Override
  public void addClient(byte[] client) {
    principals.put(
        Bytes.wrap(client.clone()), Principal.of(Call.current().credential()).identity());
  }

  @Override
  public void reclaimClient(byte[] client) {
    Bytes key = Bytes.wrap(client.clone());
    // nfs4j does not say who uses deny modes, so any client may.
    grace.record(new ClientRecord(KIND, key, true, lease, principal(key)));
    recorded.add(key);
    grace.finish(new ClientKey(KIND, key), true);
  }

  /** Leaves an earlier record alone: nfs4j also removes a client that only repeats its greeting. */
  @Override
  public void removeClient(byte[] client) {
    Bytes key = Bytes.wrap(client);
    principals.remove(key);
    if (recorded.remove(key)) {
      grace.finish(new ClientKey(KIND, key), false);
    }
  }

  @Override
  public boolean waitingForReclaim() {
    return grace.isActive();
  }

  @Override
  public void wantReclaim(byte[] client) throws NoGraceException {
    Bytes key = Bytes.wrap(client.clone());
    boolean isKnown =
        grace
            .earlier(new ClientKey(KIND, key))
            .filter(record -> record.details().equals(principal(key)))
            .isPresent();
    if (!isKnown || !grace.admitReclaim(new ClientKey(KIND, key), null)) {
      throw new NoGraceException();
    }
  }

  @Override
  public void reclaimComplete() {
    grace.endIfDue();
  }

  /** The records must outlive the server. */
  @Override
  public void close() {}

  private Bytes principal(Bytes key) {
    return principals.getOrDefault(key, Bytes.EMPTY);
  }
}
