package pgnfs.nfs4.state;

import com.google.common.collect.Maps;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.Delegation;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Holder;

/** What an operator can see of NFSv4 clients, and do to them. */
public record ClientAdmin(Clients clients) {
  /** Returns every client, and those that the grace period is waiting for. */
  public List<Holder> holders() {
    return Stream.concat(present().stream().map(Client::holder), absent().values().stream())
        .toList();
  }

  public List<FileDelegation> delegations() {
    List<FileDelegation> all = new ArrayList<>();
    for (Client client : present()) {
      Holder holder = client.holder();
      synchronized (clients) {
        for (DelegationState each : clients.delegations.of(client)) {
          if (each.isLive()) {
            boolean isRecalled = each.phase == DelegationState.Phase.RECALLED;
            all.add(
                new FileDelegation(
                    each.file, holder, each.kind == Delegation.Kind.WRITE, isRecalled));
          }
        }
      }
    }
    return all;
  }

  /**
   * Retires clients as if their leases had lapsed, and returns them. That includes those which the
   * grace period is waiting for. Waits for the database.
   */
  public List<Holder> evict(Predicate<Holder> isChosen) {
    List<Client> chosen = present().stream().filter(each -> isChosen.test(each.holder())).toList();
    synchronized (clients) {
      chosen.forEach(clients::forget);
    }
    chosen.forEach(clients::retireIfLapsed);
    Map<ClientKey, Holder> awaited = Maps.filterValues(absent(), isChosen::test);
    awaited.keySet().forEach(key -> clients.grace.finish(key, /* keepsRecord= */ false));
    return Stream.concat(chosen.stream().map(Client::holder), awaited.values().stream()).toList();
  }

  private List<Client> present() {
    synchronized (clients) {
      return clients.allConfirmed();
    }
  }

  /** Returns the clients that may reclaim, and have not come back. */
  private Map<ClientKey, Holder> absent() {
    Map<ClientKey, Holder> absent = new HashMap<>();
    for (ClientKey key : clients.grace.awaited()) {
      clients
          .grace
          .earlier(key)
          .filter(record -> record.kind() != ClientRecord.Kind.NLM)
          .map(record -> new Holder("nfs4", addressOf(record), key.toString(), null))
          .ifPresent(holder -> absent.put(key, holder));
    }
    present().forEach(client -> absent.remove(client.key));
    return absent;
  }

  /** A record that was made in schema 9 has none. */
  private static InetAddress addressOf(ClientRecord record) {
    String origin = record.origin();
    return origin == null ? InetAddresses.fromInteger(0) : StoredOrigin.decode(origin).address();
  }
}
