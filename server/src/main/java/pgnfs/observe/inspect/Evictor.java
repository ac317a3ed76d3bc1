package pgnfs.observe.inspect;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.net.InetAddresses;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgnfs.base.UserError;
import pgnfs.lock.Holder;
import pgnfs.nfs4.state.FileDelegation;

/** Takes away what some clients hold. */
public record Evictor(String server, HeldState state, Predicate<Holder> choice) {
  /** Returns the machines of the chosen clients, each as NAME@ADDRESS. */
  public List<String> machines() {
    return Stream.concat(state.nfs4().holders().stream(), state.nlm().holders().stream())
        .filter(choice)
        .map(ClientChoice::machineOf)
        .distinct()
        .toList();
  }

  /**
   * Narrows the choice to one of its {@link #machines}. A Kubernetes node that has rebooted is two
   * clients which differ only in their secrets, and the one that renews its lease is left out.
   */
  public Evictor only(String machine) {
    Predicate<Holder> isOn = choice.and(holder -> ClientChoice.machineOf(holder).equals(machine));
    List<Holder> clients = state.nfs4().holders().stream().filter(isOn).toList();
    Multiset<Holder> namesakes = count(clients.stream());
    Predicate<Holder> isSpared =
        holder -> namesakes.count(withoutLease(holder)) > 1 && state.hasLease(holder);
    if (!clients.isEmpty() && clients.stream().allMatch(isSpared)) {
      throw new UserError(
          ("The server '%s' evicted nobody, as %d clients are '%s' and each may be alive."
                  + " Try again when the dead one's lease has lapsed, or give --all.")
              .formatted(server, clients.size(), machine));
    }
    return new Evictor(server, state, isOn.and(isSpared.negate()));
  }

  /** Waits for the database. */
  public List<Eviction> evict() {
    Multiset<Holder> locks =
        count(
            state.files().locks().list().stream()
                .filter(lock -> lock.blocker() == null)
                .map(lock -> lock.lock().owner().holder()));
    Multiset<Holder> opens =
        count(state.files().shares().list().stream().map(share -> share.owner().holder()));
    Multiset<Holder> delegations =
        count(state.nfs4().delegations().stream().map(FileDelegation::holder));
    return Stream.concat(state.nfs4().evict(choice).stream(), state.nlm().evict(choice).stream())
        .map(Evictor::withoutLease)
        .distinct()
        .map(
            holder ->
                new Eviction(
                    server,
                    InetAddresses.toAddrString(holder.address()),
                    holder.name(),
                    holder.protocol(),
                    locks.count(holder),
                    opens.count(holder),
                    delegations.count(holder)))
        .toList();
  }

  private Multiset<Holder> count(Stream<Holder> holders) {
    return HashMultiset.create(holders.filter(choice).map(Evictor::withoutLease).toList());
  }

  private static Holder withoutLease(Holder holder) {
    return new Holder(holder.protocol(), holder.address(), holder.name(), null);
  }
}
