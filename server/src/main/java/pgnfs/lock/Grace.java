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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.ClientRecords;
import pgnfs.fs.Hold;

/**
 * The time after a start in which earlier clients reclaim their state (RFC 8881 8.4.2.1).
 *
 * <p>It ends once every recorded client has finished, so with none there is none, and otherwise
 * after the longest of their leases. Those that have not come back lose their records first, before
 * anybody can be granted what they held. That keeps them from reclaiming after a later restart.
 */
public final class Grace {
  private static final Logger LOG = LoggerFactory.getLogger(Grace.class);

  /** A client that is busy reclaiming keeps the period open this much longer, up to its double. */
  private static final Duration EXTENSION = Duration.ofSeconds(2);

  private record Key(ClientRecord.Kind kind, Bytes key) {}

  private final ClientRecords records;
  private final Ticker ticker;
  private final Hold files;
  private final Map<Key, ClientRecord> earlier = new HashMap<>();
  private final long start;
  private final long length;

  /** Orders the end's changes to the records with those of {@link #record}. */
  private final Object storing = new Object();

  // Guarded by this.
  private final Set<Key> unfinished = new HashSet<>();
  private final Set<Key> returned = new HashSet<>();
  private long lastReclaim;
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
    records.list().forEach(record -> earlier.put(new Key(record.kind(), record.key()), record));
    unfinished.addAll(earlier.keySet());
    mayMeetDenyModes = earlier.values().stream().anyMatch(ClientRecord::usesDenyModes);
    length = earlier.values().stream().mapToLong(each -> each.lease().toNanos()).max().orElse(0);
    start = ticker.read();
    lastReclaim = start;
    endIfDue();
  }

  /** Returns the clients of one kind that were recorded when this process started. */
  public List<ClientRecord> earlier(ClientRecord.Kind kind) {
    return earlier.values().stream().filter(record -> record.kind() == kind).toList();
  }

  public Optional<ClientRecord> earlier(ClientRecord.Kind kind, Bytes key) {
    return Optional.ofNullable(earlier.get(new Key(kind, key)));
  }

  /** Tells whether new locks and new deny modes must wait. */
  public boolean isActive() {
    return active;
  }

  /** Tells whether plain opens and I/O must wait too, as a deny mode may yet be reclaimed. */
  public boolean holdsBackOpens() {
    return mayMeetDenyModes;
  }

  /**
   * Tells whether the client may reclaim now, and notes that it does. If so, the period stays open
   * for long enough that the caller can grant the reclaim.
   */
  public synchronized boolean admitReclaim(ClientRecord.Kind kind, Bytes key) {
    var client = new Key(kind, key);
    if (closing || !unfinished.contains(client)) {
      return false;
    }
    returned.add(client);
    lastReclaim = ticker.read();
    return true;
  }

  /** Stores a client's record, which must precede granting it any state. Waits for the database. */
  public void record(ClientRecord record) {
    synchronized (storing) {
      records.put(record);
      synchronized (this) {
        if (active) {
          var client = new Key(record.kind(), record.key());
          returned.add(client);
          ClientRecord old = earlier.get(client);
          if (record.kind() != ClientRecord.Kind.NLM
              && old != null
              && !old.details().equals(record.details())) {
            unfinished.remove(
                client); // Another principal has the name now, and its record must stay.
          }
        }
      }
    }
  }

  /**
   * Notes that a client will reclaim nothing more. Waits for the database.
   *
   * @param keepsRecord false if it holds nothing, so that the next start need not wait for it
   */
  public void finish(ClientRecord.Kind kind, Bytes key, boolean keepsRecord) {
    if (!keepsRecord) {
      records.remove(kind, key);
    }
    synchronized (this) {
      unfinished.remove(new Key(kind, key));
      if (unfinished.stream()
          .noneMatch(each -> requireNonNull(earlier.get(each)).usesDenyModes())) {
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
      for (Key absent : absentees()) {
        LOG.info("Client {} did not come back in time, and has lost its locks.", absent.key());
        records.remove(absent.kind(), absent.key());
      }
      mayMeetDenyModes = false;
      active = false;
      files.close();
    }
  }

  private synchronized boolean closeIfDue() {
    long now = ticker.read();
    boolean quiet = returned.isEmpty() || now - lastReclaim >= EXTENSION.toNanos();
    closing |=
        unfinished.isEmpty() || (now - start >= length && quiet) || now - start >= 2 * length;
    return closing;
  }

  /** A client that would have said so if it had finished may have state left to reclaim. */
  private synchronized List<Key> absentees() {
    return unfinished.stream()
        .filter(client -> client.kind() == ClientRecord.Kind.NFS41 || !returned.contains(client))
        .toList();
  }
}
