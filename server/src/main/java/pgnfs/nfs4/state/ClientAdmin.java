package pgnfs.nfs4.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.Delegation;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Holder;

/** What an operator can see of NFSv4 clients, and do to them. */
public record ClientAdmin(Clients clients) {
  public List<FileDelegation> delegations() {
    synchronized (clients) {
      return clients.delegations.holders().stream()
          .flatMap(client -> clients.delegations.of(client).stream())
          .filter(DelegationState::isLive)
          .map(
              each ->
                  new FileDelegation(
                      each.file,
                      each.client.holder(),
                      each.kind == Delegation.Kind.WRITE,
                      each.phase == DelegationState.Phase.RECALLED))
          .toList();
    }
  }

  /**
   * Retires clients as if their leases had lapsed, and returns them. That includes those which the
   * grace period is waiting for. Waits for the database.
   */
  public List<Holder> evict(Predicate<Holder> isChosen) {
    List<Client> chosen;
    synchronized (clients) {
      chosen =
          clients.allConfirmed().stream().filter(each -> isChosen.test(each.holder())).toList();
      chosen.forEach(clients::forget);
    }
    chosen.forEach(clients::retireIfLapsed);
    List<Holder> evicted = new ArrayList<>(chosen.stream().map(Client::holder).toList());
    for (ClientRecord.Kind kind : List.of(ClientRecord.Kind.NFS40, ClientRecord.Kind.NFS41)) {
      for (ClientRecord record : clients.grace.earlier(kind)) {
        absentHolder(record)
            .filter(isChosen)
            .ifPresent(
                holder -> {
                  clients.grace.finish(new ClientKey(kind, record.key()), /* keepsRecord= */ false);
                  evicted.add(holder);
                });
      }
    }
    return evicted;
  }

  private Optional<Holder> absentHolder(ClientRecord record) {
    var key = new ClientKey(record.kind(), record.key());
    synchronized (clients) {
      if (clients.confirmed(key) != null) {
        return Optional.empty();
      }
    }
    return Optional.ofNullable(record.origin())
        .filter(origin -> clients.grace.awaits(key))
        .map(StoredOrigin::decode)
        .map(
            origin ->
                new Holder("nfs4", origin.address(), ClientKey.withoutSecret(key.name()), null));
  }
}
