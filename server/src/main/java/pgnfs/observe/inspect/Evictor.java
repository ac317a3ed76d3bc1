package pgnfs.observe.inspect;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import com.google.common.net.InetAddresses;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.base.UserError;
import pgnfs.lock.Holder;
import pgnfs.nfs4.state.FileDelegation;

/** Takes away what some clients hold. */
public record Evictor(String server, HeldState state, ClientChoice choice) {
  private static final int MAX_NAMED = 10;

  /**
   * Refuses a choice that fits several machines. A dead one shares its name with its successor at
   * another address, or its address with all behind a NAT, and a live one would lose its locks.
   */
  public Evictor requireOneMachine() {
    List<String> machines =
        Stream.concat(state.nfs4().holders().stream(), state.nlm().holders().stream())
            .filter(choice)
            .map(ClientChoice::machineOf)
            .distinct()
            .sorted()
            .toList();
    if (machines.size() > 1) {
      throw new UserError(
          "The server '%s' evicted nobody, as %d machines fit. Give --all, or one of: '%s'%s."
              .formatted(
                  server,
                  machines.size(),
                  String.join("', '", Iterables.limit(machines, MAX_NAMED)),
                  machines.size() > MAX_NAMED ? " and others" : ""));
    }
    return this;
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
