package pgnfs.nfs4.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Throttle;
import pgnfs.export.Exports;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.Hold;
import pgnfs.handle.Handles;
import pgnfs.nfs4.state.DelegationState.Phase;
import pgnfs.xdr.XdrWriter;

/**
 * Gets delegations back (RFC 8881 10.4.4). A recall is sent until the client has accepted it. A
 * delegation that has not come back a lease later is revoked, and so is at once that of a client
 * whose lease has lapsed. The client keeps its other state.
 */
final class Recalls {
  private static final Logger LOG = LoggerFactory.getLogger(Recalls.class);
  private static final int CB_RECALL = 4;
  private static final int CB_RECALL_ANY = 8;
  private static final int READ_AND_WRITE_DELEGATIONS = 0x3;

  /** A client whose lease has not lapsed for this long has surely been told of a revocation. */
  private static final int LEASES_FOR_REVOKED = 2;

  private final Clients clients;
  private final DelegationTable table;
  private final Contention contention;
  private final Handles handles;
  private final Supplier<Exports> rules;
  private final Throttle warnings;

  // Guarded by the monitor of Clients.
  private Exports knownRules;
  private long lastRecallAny;

  Recalls(Clients clients, Contention contention, Handles handles, Supplier<Exports> rules) {
    this.clients = clients;
    this.contention = contention;
    this.handles = handles;
    this.rules = rules;
    table = clients.delegations;
    warnings = new Throttle(LOG, clients.ticker);
    knownRules = rules.get();
    lastRecallAny = clients.now() - clients.lease.toNanos() - 1;
  }

  /** Recalls a delegation that is in somebody's way. */
  void recall(DelegationState delegation, boolean hasChanged) {
    synchronized (clients) {
      delegation.isOvertaken |= hasChanged;
      if (delegation.phase == Phase.GRANTED) {
        contention.noteRecall(delegation);
        begin(delegation);
      }
    }
  }

  /** Sends again what has not arrived, and revokes what is overdue. Waits for the database. */
  void sweep() {
    Multimap<DelegationRecord.Key, Hold> revoked = ArrayListMultimap.create();
    synchronized (clients) {
      recallAllIfRulesChanged();
      askForRoom();
      for (DelegationState delegation : table.overdue()) {
        if (delegation.phase == Phase.RECALLED && isDue(delegation)) {
          warnOfRevocation(delegation.client);
          table.markRevoked(delegation, clients.now());
        }
        if (delegation.phase == Phase.RECALLED) {
          sendUnlessUnderWay(delegation);
        } else if (!forgetIfKnown(delegation)) {
          revoked.put(DelegationTable.entry(delegation).key(), requireNonNull(delegation.hold));
        }
      }
    }
    // Nobody may use a file while a restart would still let its holder reclaim it.
    for (DelegationRecord.Key record : revoked.keySet()) {
      if (!table.recorder.flush(record)) {
        return;
      }
      revoked.get(record).forEach(Hold::close);
    }
  }

  private void begin(DelegationState delegation) {
    table.markRecalled(delegation, clients.now());
    sendUnlessUnderWay(delegation);
  }

  private void sendUnlessUnderWay(DelegationState delegation) {
    Client client = delegation.client;
    Callback last = delegation.recall;
    BackChannel working = client.workingChannel();
    if (last != null && !last.hasFailed()) {
      if (last.isSettled()
          || working == null
          || requireNonNull(delegation.recalledThrough).works()) {
        return;
      }
      last.settle(null); // Another of the client's sessions can take it.
    }
    BackChannel channel =
        working != null ? working : client.newestChannel(BackChannel::isAddressable);
    var out = new XdrWriter().writeInt(CB_RECALL);
    delegation.id().write(out);
    out.writeBoolean(false); // The file is not about to be truncated.
    Bytes operation = out.writeOpaque(handles.encode(delegation.file)).toBytes();
    Callback call = Callback.after(delegation.grantedBy, operation);
    if (channel != null && channel.send(call)) {
      delegation.recall = call;
      delegation.recalledThrough = channel;
    }
  }

  /** The client's time does not run in the grace period, nor for a lease behind other recalls. */
  private boolean isDue(DelegationState delegation) {
    Callback call = delegation.recall;
    if (clients.grace.isActive()) {
      // It cannot yet hand in the locks that it took by itself.
      delegation.since = clients.now();
      delegation.recalledAt = clients.now();
    } else if (call != null
        && requireNonNull(delegation.recalledThrough).isBehindOthers(call)
        && !clients.isOlderThanLease(delegation.recalledAt)) {
      delegation.since = clients.now();
    }
    return clients.isLapsed(delegation.client) || clients.isOlderThanLease(delegation.since);
  }

  /** A client that never learned of its delegation will not free it either. */
  private boolean forgetIfKnown(DelegationState revoked) {
    if (clients.isLapsed(revoked.client)) {
      revoked.since = clients.now();
    }
    boolean isKnown = clients.now() - revoked.since > LEASES_FOR_REVOKED * clients.lease.toNanos();
    if (isKnown) {
      table.remove(revoked);
    }
    return isKnown;
  }

  /** A holder opens files without asking, so new rules would not hold for it. */
  private void recallAllIfRulesChanged() {
    Exports now = rules.get();
    if (!now.equals(knownRules)) {
      knownRules = now;
      table.holders().stream()
          .flatMap(client -> table.of(client).stream())
          .filter(delegation -> delegation.phase == Phase.GRANTED)
          .forEach(this::begin);
    }
  }

  /** At the limit, asks the clients to keep only half of an even share (RFC 8881 20.6). */
  private void askForRoom() {
    if (table.size() < clients.limits.delegations() || !clients.isOlderThanLease(lastRecallAny)) {
      return;
    }
    lastRecallAny = clients.now();
    List<Client> holders = table.holders();
    int kept = table.size() / Math.max(1, holders.size()) / 2;
    var out = new XdrWriter().writeInt(CB_RECALL_ANY).writeInt(kept);
    Bytes operation = out.writeInt(1).writeInt(READ_AND_WRITE_DELEGATIONS).toBytes();
    for (Client client : holders) {
      BackChannel channel = client.workingChannel();
      if (channel != null && client.delegations > kept) {
        channel.send(Callback.hint(operation));
      }
    }
  }

  private void warnOfRevocation(Client client) {
    String text =
        "Client %s did not return a delegation in time, and has lost it with any locks on its file.";
    warnings.warn(client.key, () -> new Throttle.Warning(text.formatted(client.key), Map.of()));
  }
}
