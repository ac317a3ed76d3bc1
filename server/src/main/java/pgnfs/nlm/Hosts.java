package pgnfs.nlm;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.lock.Grace;
import pgnfs.state.Refusal;

/**
 * The hosts that use locks, and their records. A monitored host is recorded before it gets a lock,
 * and stays so for as long as it is in use: by a call in progress, a lock, a share or a wait.
 */
final class Hosts {
  /** Long enough that a host which locks often does not pay for a commit each time. */
  private static final Duration IDLE = Duration.ofMinutes(1);

  private static final class Host {
    int uses;
    long idleSince;
    int state;
    boolean recorded;
    boolean usesDenyModes;
  }

  private final Grace grace;
  private final Duration lease;
  private final Ticker ticker;
  private final int limit;

  /** Orders the changes to records. It is taken before this object's monitor. */
  private final Object storing = new Object();

  // Guarded by this, as are the fields of each host.
  private final Map<HostId, Host> hosts = new HashMap<>();

  Hosts(List<HostRecord> earlier, Grace grace, Duration lease, Ticker ticker, int limit) {
    this.grace = grace;
    this.lease = lease;
    this.ticker = ticker;
    this.limit = limit;
    // These hosts must be recorded again, as the grace period deletes the records of hosts that do
    // not come back.
    for (HostRecord record : earlier) {
      var host = new Host();
      host.state = record.state();
      host.usesDenyModes = record.usesDenyModes();
      host.idleSince = ticker.read();
      hosts.put(record.id(), host);
    }
  }

  synchronized void retain(HostId id) {
    Refusal.check(hosts.containsKey(id) || hosts.size() < limit, Status.DENIED_NOLOCKS);
    hosts.computeIfAbsent(id, key -> new Host()).uses++;
  }

  synchronized void release(HostId id) {
    Host host = retained(id);
    host.uses--;
    host.idleSince = ticker.read();
  }

  /** Notes a host's NSM state, and tells whether it differs from the last one. */
  synchronized boolean changeState(HostId id, int state) {
    Host host = hosts.get(id);
    if (host == null || host.state == state) {
      return false;
    }
    host.state = state;
    host.recorded = false;
    return true;
  }

  /** Notes that a retained host asks for a deny mode, which its next record must say. */
  synchronized void noteDenyMode(HostId id) {
    Host host = retained(id);
    host.recorded &= host.usesDenyModes;
    host.usesDenyModes = true;
  }

  synchronized boolean knowsState(HostId id) {
    return retained(id).state != 0;
  }

  /** Sees to it that a retained host has a record. May wait for the database. */
  void record(HostId id, InetAddress local) {
    if (dueRecord(id, local) == null) {
      return;
    }
    synchronized (storing) {
      HostRecord record = dueRecord(id, local);
      if (record != null) {
        grace.record(record.toStored(lease));
        synchronized (this) {
          Host host = retained(id);
          host.recorded =
              host.state == record.state() && host.usesDenyModes == record.usesDenyModes();
        }
      }
    }
  }

  synchronized List<HostId> all() {
    return List.copyOf(hosts.keySet());
  }

  /** Deletes a host's record, so that it can reclaim nothing. Waits for the database. */
  void unrecord(HostId id) {
    synchronized (storing) {
      synchronized (this) {
        Optional.ofNullable(hosts.get(id)).ifPresent(host -> host.recorded = false);
      }
      grace.finish(id.key(), /* keepsRecord= */ false);
    }
  }

  /** Forgets idle hosts, so that the next start does not wait for them. Waits for the database. */
  void sweep() {
    if (grace.isActive()) {
      return;
    }
    for (HostId id : idle()) {
      synchronized (storing) {
        if (removeIfIdle(id)) {
          grace.finish(id.key(), /* keepsRecord= */ false);
        }
      }
    }
  }

  private synchronized @Nullable HostRecord dueRecord(HostId id, InetAddress local) {
    Host host = retained(id);
    return host.recorded ? null : new HostRecord(id, local, host.state, host.usesDenyModes);
  }

  private synchronized List<HostId> idle() {
    return hosts.keySet().stream().filter(this::isIdle).toList();
  }

  private synchronized boolean removeIfIdle(HostId id) {
    return isIdle(id) && hosts.remove(id) != null;
  }

  private boolean isIdle(HostId id) {
    Host host = hosts.get(id);
    return host != null && host.uses == 0 && ticker.read() - host.idleSince >= IDLE.toNanos();
  }

  private Host retained(HostId id) {
    return requireNonNull(hosts.get(id));
  }
}
