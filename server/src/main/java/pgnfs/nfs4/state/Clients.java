package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Striped;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.WouldBlock;
import pgnfs.lock.Claim;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Grace;
import pgnfs.state.FileStates;
import pgnfs.state.Refusal;

/**
 * The clients, their leases and their records. This object's monitor guards the package's state.
 *
 * <p>A client whose lease has lapsed keeps all it has, until it stands in another's way, memory is
 * short, or it has kept a removed file's space for too long. It is then retired in three steps: it
 * is made unknown, its record is deleted, and only then is its state freed. So nobody is granted
 * what a later restart would let it reclaim.
 */
public final class Clients {
  private static final Logger LOG = LoggerFactory.getLogger(Clients.class);

  /**
   * How long a silent client may keep a removed file, or delegations alone. That outlasts most
   * faults of a network.
   */
  private static final int LEASES_TO_LINGER = 10;

  /**
   * Thrown under the monitor to have a client retired outside it, as that waits for the database.
   */
  private static final class Obstacle extends RuntimeException {
    private final transient Client client;

    Obstacle(Client client) {
      super(null, null, false, false);
      this.client = client;
    }
  }

  final StateTable table;
  final DelegationTable delegations;
  final SessionTable sessions;
  final StateLimits limits;
  final Grace grace;
  public final Duration lease;
  final Ticker ticker;
  private final SecureRandom random = new SecureRandom();

  /**
   * The high half of each client id. It tells ids of this process from those of an earlier one.
   * Never 0 or -1.
   */
  private final int boot = 1 + random.nextInt(Integer.MAX_VALUE - 1);

  private final Map<Long, Client> byId = new HashMap<>();
  private final Map<ClientKey, Client> confirmed = new HashMap<>();
  private final Map<ClientKey, Client> unconfirmed = new HashMap<>();

  /** Orders the changes to a client's record. */
  private final Striped<Lock> recordLocks = Striped.lock(64);

  Clients(
      FileStates states,
      DelegationTable delegations,
      StateLimits limits,
      Duration lease,
      Ticker ticker) {
    this.table = new StateTable(states.locks(), states.shares());
    this.delegations = delegations;
    this.sessions = new SessionTable(limits);
    this.grace = states.grace();
    this.limits = limits;
    this.lease = lease;
    this.ticker = ticker;
  }

  long now() {
    return ticker.read();
  }

  public synchronized int count() {
    return confirmed.size();
  }

  public synchronized int openCount() {
    return table.openCount();
  }

  long randomLong() {
    return random.nextLong();
  }

  boolean isOlderThanLease(long time) {
    return now() - time > lease.toNanos();
  }

  boolean isLapsed(Client client) {
    return client.retired || isOlderThanLease(client.renewed);
  }

  void renew(Client client) {
    client.renewed = now();
  }

  /** Runs an attempt under the monitor, again after retiring each client that was in its way. */
  <T> T runExpiringObstacles(boolean mayBlock, Supplier<T> attempt) {
    while (true) {
      try {
        synchronized (this) {
          return attempt.get();
        }
      } catch (Obstacle obstacle) {
        if (!mayBlock) {
          throw new WouldBlock();
        }
        retireIfLapsed(obstacle.client);
      }
    }
  }

  /** Within {@link #runExpiringObstacles}, has the client retired if its lease has lapsed. */
  void displaceIfLapsed(Client client) {
    if (isLapsed(client)) {
      throw new Obstacle(client);
    }
  }

  /**
   * Within {@link #runExpiringObstacles}, retires the client whose lease lapsed first if there is
   * no room. If no lease has lapsed, it refuses.
   */
  void requireRoom(boolean hasRoom, Status otherwise) {
    if (!hasRoom) {
      byId.values().stream()
          .min(Comparator.comparingLong(client -> client.renewed - now()))
          .ifPresent(this::displaceIfLapsed);
      throw new Refusal(otherwise);
    }
  }

  void requireRoomForState(Client client) {
    requireRoom(table.size() < limits.states(), shortage(client.key.kind()));
  }

  /** Version 4.1 has no RESOURCE error. */
  static Status shortage(ClientRecord.Kind kind) {
    return kind == ClientRecord.Kind.NFS40 ? Status.RESOURCE : Status.DELAY;
  }

  boolean isFromThisProcess(long clientId) {
    return (int) (clientId >>> 32) == boot;
  }

  @Nullable Client find(long id, ClientRecord.Kind kind) {
    Client client = byId.get(id);
    return client != null && client.key.kind() == kind ? client : null;
  }

  List<Client> allConfirmed() {
    return List.copyOf(confirmed.values());
  }

  @Nullable Client confirmed(ClientKey key) {
    return confirmed.get(key);
  }

  /** Adds a client in place of any unconfirmed one of that name. */
  Client addUnconfirmed(
      ClientRecord.Kind kind, Identity identity, Origin origin, boolean isProtected) {
    var key = new ClientKey(kind, identity.name());
    dropUnconfirmed(key);
    requireRoom(byId.size() < limits.clients(), shortage(kind));
    long id;
    do {
      id = ((long) boot << 32) | Integer.toUnsignedLong(random.nextInt());
    } while (byId.containsKey(id));
    var client = new Client(id, key, identity, origin, isProtected, now());
    byId.put(id, client);
    unconfirmed.put(client.key, client);
    return client;
  }

  void dropUnconfirmed(ClientKey key) {
    Optional.ofNullable(unconfirmed.get(key)).ifPresent(this::forget);
  }

  /**
   * Within {@link #runExpiringObstacles}, confirms a client once its earlier incarnation is
   * retired.
   */
  void confirm(Client client) {
    Client earlier = confirmed.get(client.key);
    if (earlier != null && !earlier.equals(client)) {
      forget(earlier);
      throw new Obstacle(earlier);
    }
    unconfirmed.remove(client.key, client);
    confirmed.put(client.key, client);
    client.confirmed = true;
    renew(client);
    if (earlierRecord(client).isPresent()) {
      grace.noteReturn(client.key);
    }
  }

  /** Makes a client unknown. It keeps its name and its state until it is retired. */
  void forget(Client client) {
    client.retired = true;
    byId.remove(client.id);
    unconfirmed.remove(client.key, client);
    List.copyOf(client.sessions).forEach(sessions::remove);
  }

  /** Retires a client that has lapsed or was forgotten, and tells whether it is gone. Waits. */
  boolean retireIfLapsed(Client client) {
    Lock lock = recordLocks.get(client.key);
    lock.lock();
    try {
      boolean hasRecord;
      synchronized (this) {
        if (!isLapsed(client)) {
          return false;
        }
        if (!client.retired && client.holdsState()) {
          LOG.warn(
              "Client {} let its lease run out, and has lost its opens and locks.", client.key);
        }
        forget(client);
        hasRecord =
            client.equals(confirmed.get(client.key))
                && (client.recorded != Client.Recorded.NO || earlierRecord(client).isPresent());
      }
      if (hasRecord) {
        grace.finish(client.key, false);
      }
      synchronized (this) {
        table.removeOwners(client, owner -> true);
        delegations.removeAll(client);
        confirmed.remove(client.key, client);
      }
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** Refuses a reclaim by a client that has no right to one, or has none any more. */
  void admitReclaim(Client client, @Nullable Claim claim) {
    boolean isAnother = earlierRecord(client).isEmpty() && grace.earlier(client.key).isPresent();
    Refusal.check(
        !client.reclaimComplete && !isAnother && grace.admitReclaim(client.key, claim),
        Status.NO_GRACE);
  }

  /** Moves a call to a worker if {@link #liftRestriction} would wait. */
  void requireMayLift(Client client, boolean mayBlock) {
    if (!mayBlock && grace.isRestricted(client.key)) {
      throw new WouldBlock();
    }
  }

  /**
   * Lets a client reclaim anything after the next restart. Call it without the monitor, before the
   * client is told of a new lock or deny mode.
   */
  void liftRestriction(Client client, boolean mayBlock) {
    requireMayLift(client, mayBlock);
    grace.lift(client.key);
  }

  /** Tells whether another Kerberos principal may yet come to reclaim under that name. */
  boolean isReservedForAnother(ClientRecord.Kind kind, Identity identity) {
    return awaited(kind, identity)
        .map(record -> new Principal(record.details()))
        .filter(earlier -> earlier.isProved() && !earlier.equals(identity.principal()))
        .isPresent();
  }

  /** Keeps the name of a client that may yet reclaim from callers that the rules trust less. */
  void checkMayReturnAs(ClientRecord.Kind kind, Identity identity, Requester requester) {
    awaited(kind, identity)
        .map(ClientRecord::origin)
        .map(StoredOrigin::decode)
        .map(origin -> requester.rules().covers(requester.origin(), origin))
        .ifPresent(isTrusted -> Refusal.check(isTrusted, Status.DELAY));
  }

  private Optional<ClientRecord> awaited(ClientRecord.Kind kind, Identity identity) {
    return grace.isActive()
        ? grace.earlier(new ClientKey(kind, identity.name()))
        : Optional.empty();
  }

  /** Returns the record that the client had when this process started. */
  Optional<ClientRecord> earlierRecord(Client client) {
    return grace.earlier(client.key).filter(record -> client.isOf(new Principal(record.details())));
  }

  /** Brings the client's record in line with what {@code wanted} says under the monitor. Waits. */
  void updateRecord(Client client, boolean force, Supplier<Client.Recorded> wanted) {
    Lock lock = recordLocks.get(client.key);
    lock.lock();
    try {
      Client.Recorded next;
      synchronized (this) {
        next = wanted.get();
        if (client.retired || (next == client.recorded && !force)) {
          return;
        }
        // Until the new record is stored, the client may rely only on what both promise.
        client.recorded = Comparators.min(client.recorded, next);
      }
      store(client, next);
      synchronized (this) {
        client.recorded = next;
      }
    } finally {
      lock.unlock();
    }
  }

  /**
   * Drops clients and owners that have been idle for a lease and hold nothing, and lapsed clients
   * that have lingered for too long. Waits for the database.
   */
  void sweep() {
    List<Client> all;
    synchronized (this) {
      all = List.copyOf(byId.values());
    }
    for (Client client : all) {
      boolean isSpent;
      synchronized (this) {
        table.removeOwners(client, this::isSpent);
        isSpent = isLapsed(client) && (!client.holdsState() || hasLingered(client));
      }
      if (isSpent) {
        retireIfLapsed(client);
      } else if (!grace.isActive()) {
        updateRecord(client, false, () -> recordNeeded(client));
      }
    }
  }

  private boolean hasLingered(Client client) {
    return now() - client.renewed > LEASES_TO_LINGER * lease.toNanos()
        && (!client.hasOpens()
            || client.states.values().stream()
                .anyMatch(state -> !state.closed && state.open().hold.keepsRemovedFile()));
  }

  private boolean isSpent(Owner owner) {
    return isOlderThanLease(owner.lastUsed) && (owner.states.isEmpty() || !owner.confirmed);
  }

  /**
   * Returns the least record that the client needs, as more would prolong the next grace period.
   */
  private Client.Recorded recordNeeded(Client client) {
    if (!client.holdsState() && isOlderThanLease(client.lastOpen)) {
      client.hasUsedDenyModes = false;
      return Client.Recorded.NO;
    }
    return client.hasUsedDenyModes
        ? client.recorded
        : Comparators.min(client.recorded, Client.Recorded.PLAIN);
  }

  private void store(Client client, Client.Recorded record) {
    if (record == Client.Recorded.NO) {
      grace.finish(client.key, false);
    } else {
      boolean denies = record == Client.Recorded.WITH_DENY_MODES;
      Bytes principal = client.identity.principal().identity();
      String origin = StoredOrigin.encode(client.origin);
      ClientKey key = client.key;
      grace.record(
          new ClientRecord(key.kind(), key.name(), denies, lease, principal, origin, null));
    }
  }
}
