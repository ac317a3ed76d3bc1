package pgnfs.lock;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Throttle;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.ClientRecords;
import pgnfs.fs.Hold;

/**
 * The time after a start in which earlier clients reclaim their state (RFC 8881 8.4.2.1).
 *
 * <p>It ends once every recorded client has finished, so with none there is none. NFSv4.0 and NLM
 * clients cannot say when they have, and get a lease from their return.
 *
 * <p>Before anybody can be granted what was not reclaimed, the records are changed so that it
 * cannot be reclaimed after a later restart either (RFC 8881 8.4.3). A client that has not come
 * back loses its record. One that may have been cut off halfway is restricted to what it did
 * reclaim, until it asks for a new lock or deny mode, and so shows that it has caught up.
 */
public final class Grace {
  private static final Logger LOG = LoggerFactory.getLogger(Grace.class);

  /**
   * An idle Linux client renews after two thirds of a lease, and waits another lease for the answer
   * before it gives up a connection that has died in silence. Only then does it start to reclaim,
   * so the period may last three leases.
   */
  private static final int MAX_LEASES = 3;

  /** A client that is busy reclaiming keeps the period open this much longer. */
  private static final Duration EXTENSION = Duration.ofSeconds(2);

  /** Bounds the memory for claims, at some 16 MiB. A client with more is not restricted to them. */
  private static final int MAX_CLAIMS = 65_536;

  /** A client that was recorded when this process started. */
  private static final class RecordedClient {
    final ClientRecord record;
    final @Nullable ReclaimSet allowed;

    /** Its record as it is now. Changed under {@code storing}. */
    volatile @Nullable ClientRecord stored;

    // Guarded by the monitor of Grace.
    @Nullable Long backSince;
    boolean hasState;
    @Nullable ReclaimSet reclaimed = new ReclaimSet();

    RecordedClient(ClientRecord record) {
      this.record = record;
      stored = record;
      allowed = record.reclaimable() == null ? null : ReclaimSet.decode(record.reclaimable());
    }

    boolean saysWhenFinished() {
      return record.kind() == ClientRecord.Kind.NFS41;
    }

    boolean hasHadItsTime(long now) {
      return !saysWhenFinished()
          && backSince != null
          && now - backSince >= record.lease().toNanos();
    }

    @Nullable Bytes restriction() {
      ClientRecord present = stored;
      return present == null ? null : present.reclaimable();
    }
  }

  private final ClientRecords records;
  private final Ticker ticker;
  private final Throttle refusals;
  private final Hold files;
  private final Map<ClientKey, RecordedClient> earlier = new HashMap<>();
  private final long start;
  private final long longest;

  /** Orders the changes to the records. It is taken before this object's monitor. */
  private final Object storing = new Object();

  // Guarded by this.
  private final Set<RecordedClient> unfinished = new HashSet<>();
  private long lastReclaim;
  private int claims;
  private boolean closing;

  private volatile boolean active = true;
  private volatile boolean mayMeetDenyModes;

  /**
   * Reads the records, and starts the period.
   *
   * @param files a hold on all files, which is closed at the end
   * @param ticker stands still while clients cannot be served
   */
  public Grace(ClientRecords records, Hold files, Ticker ticker) {
    this.records = records;
    this.files = files;
    this.ticker = ticker;
    refusals = new Throttle(LOG, ticker);
    List<ClientRecord> found = records.list();
    found.forEach(record -> earlier.put(ClientKey.of(record), new RecordedClient(record)));
    unfinished.addAll(earlier.values());
    mayMeetDenyModes = found.stream().anyMatch(ClientRecord::usesDenyModes);
    longest = MAX_LEASES * found.stream().mapToLong(each -> each.lease().toNanos()).max().orElse(0);
    start = ticker.read();
    lastReclaim = start;
    endIfDue();
  }

  /** Returns the clients of one kind that were recorded when this process started. */
  public List<ClientRecord> earlier(ClientRecord.Kind kind) {
    return earlier.values().stream()
        .map(client -> client.record)
        .filter(record -> record.kind() == kind)
        .toList();
  }

  public Optional<ClientRecord> earlier(ClientKey key) {
    return Optional.ofNullable(earlier.get(key)).map(client -> client.record);
  }

  /** Tells whether new locks and new deny modes must wait. */
  public boolean isActive() {
    return active;
  }

  /** Tells whether plain opens and I/O must wait too, as a deny mode may yet be reclaimed. */
  public boolean holdsBackOpens() {
    return mayMeetDenyModes;
  }

  /** Tells whether an open or a share that is not a reclaim must wait. */
  public boolean holdsBack(Share share) {
    return share.deny() == 0 ? holdsBackOpens() : isActive();
  }

  /** Tells whether a client may yet reclaim something. */
  public synchronized boolean awaits(ClientKey key) {
    return active && unfinished.contains(earlier.get(key));
  }

  /** Returns the clients that may yet reclaim something. */
  public synchronized List<ClientKey> awaited() {
    return earlier.keySet().stream().filter(this::awaits).toList();
  }

  /** Notes that a client has reached this process, and so can reclaim what it has. */
  public synchronized void noteReturn(ClientKey key) {
    RecordedClient client = earlier.get(key);
    if (client != null && client.backSince == null) {
      client.backSince = ticker.read();
    }
  }

  /**
   * Tells whether the client may reclaim now. If so, the period stays open for long enough that the
   * caller can grant the reclaim, and then call {@link #noteReclaimed}.
   *
   * @param claim null for an open that denies nothing
   */
  public boolean admitReclaim(ClientKey key, @Nullable Claim claim) {
    noteReturn(key);
    RecordedClient client = earlier.get(key);
    if (client != null && admit(client, claim)) {
      return true;
    }
    String text = "Client %s came too late to reclaim an open or a lock, and has lost it.";
    refusals.warn(key, () -> new Throttle.Warning(text.formatted(key), Map.of()));
    return false;
  }

  /**
   * Notes a reclaim that was granted, so that it can be reclaimed after the next restart too. One
   * that met a conflict must not be noted, as another client has had the lock since. Once the
   * period is closing the records are being written, and the claim is left out, which is the safe
   * side.
   */
  public synchronized void noteReclaimed(ClientKey key, Claim claim) {
    RecordedClient client = earlier.get(key);
    if (closing || client == null || client.reclaimed == null || client.saysWhenFinished()) {
      return;
    }
    if (claims < MAX_CLAIMS) {
      claims++;
      client.reclaimed.add(claim);
    } else {
      client.reclaimed = null;
    }
  }

  /** Stores a client's record, which must precede granting it any state. Waits for the database. */
  public void record(ClientRecord record) {
    synchronized (storing) {
      RecordedClient client = earlier.get(ClientKey.of(record));
      if (client == null) {
        records.put(record);
        return;
      }
      boolean isSame =
          record.kind() == ClientRecord.Kind.NLM
              || client.record.details().equals(record.details());
      store(client, record.withReclaimable(isSame ? client.restriction() : null));
      synchronized (this) {
        client.hasState = true;
        if (!isSame) {
          // Another principal has the name now, and its record must stay.
          unfinished.remove(client);
        }
      }
    }
  }

  /** Tells whether the client may reclaim only some things, so that {@link #lift} would wait. */
  public boolean isRestricted(ClientKey key) {
    RecordedClient client = earlier.get(key);
    return client != null && client.restriction() != null;
  }

  /**
   * Lets a client reclaim anything after the next restart. Once the period has ended, this must
   * precede telling it of a new lock or deny mode. May wait for the database.
   */
  public void lift(ClientKey key) {
    if (isRestricted(key)) {
      synchronized (storing) {
        restrict(requireNonNull(earlier.get(key)), null);
      }
    }
  }

  /**
   * Notes that a client will reclaim nothing more. Waits for the database.
   *
   * @param keepsRecord false if it holds nothing, so that the next start need not wait for it
   */
  public void finish(ClientKey key, boolean keepsRecord) {
    if (!keepsRecord) {
      synchronized (storing) {
        remove(key);
      }
    }
    synchronized (this) {
      unfinished.remove(earlier.get(key));
      if (unfinished.stream().noneMatch(client -> client.record.usesDenyModes())) {
        mayMeetDenyModes = false;
      }
    }
    endIfDue();
  }

  /** Ends the period if its time has come. Waits for the database. */
  public void endIfDue() {
    if (!active) {
      return;
    }
    synchronized (storing) {
      if (!active || !closeIfDue()) {
        return;
      }
      stillUnfinished().forEach(this::settle);
      mayMeetDenyModes = false;
      active = false;
      files.close();
    }
  }

  private synchronized boolean admit(RecordedClient client, @Nullable Claim claim) {
    if (closing
        || !unfinished.contains(client)
        || (claim != null && client.allowed != null && !client.allowed.covers(claim))) {
      return false;
    }
    client.hasState = true;
    lastReclaim = ticker.read();
    return true;
  }

  private synchronized boolean closeIfDue() {
    long now = ticker.read();
    boolean quiet = now - lastReclaim >= EXTENSION.toNanos();
    closing |=
        unfinished.isEmpty()
            || (quiet && unfinished.stream().allMatch(client -> client.hasHadItsTime(now)))
            || now - start >= longest;
    return closing;
  }

  private synchronized List<RecordedClient> stillUnfinished() {
    return List.copyOf(unfinished);
  }

  /** Once the period is closing, only a holder of {@code storing} changes what this reads. */
  private void settle(RecordedClient client) {
    if (client.saysWhenFinished() || !client.hasState) {
      ClientKey key = ClientKey.of(client.record);
      LOG.warn(
          "Client {} did not reclaim its opens and locks in time, and has lost any that it had.",
          key);
      remove(key);
    } else if (client.reclaimed != null) {
      restrict(client, client.reclaimed.encode());
    }
  }

  private void restrict(RecordedClient client, @Nullable Bytes reclaimable) {
    ClientRecord stored = client.stored;
    if (stored != null) {
      store(client, stored.withReclaimable(reclaimable));
    }
  }

  private void store(RecordedClient client, ClientRecord record) {
    records.put(record);
    client.stored = record;
  }

  private void remove(ClientKey key) {
    records.remove(key.kind(), key.name());
    RecordedClient client = earlier.get(key);
    if (client != null) {
      client.stored = null;
    }
  }
}
