package pgnfs.nlm;

import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.lock.Grace;
import pgnfs.portmap.RemotePortmapper;
import pgnfs.xdr.XdrReader;

/**
 * Tells the recorded hosts that this server has restarted, so that they reclaim their locks. It
 * goes on after the grace period, since a refused reclaim is how a host learns that a lock is lost.
 */
final class RestartNotices implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RestartNotices.class);
  private static final Duration GRACE_PAUSE = Duration.ofSeconds(1);
  private static final Duration LATER_PAUSE = Duration.ofSeconds(30);
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private final RemotePortmapper portmapper;
  private final Grace grace;
  private final Ticker ticker;
  private final int state;
  private final long start;
  private final ExecutorService executor;

  /** When to try each host next. One that is being tried is not here. */
  private final Map<HostRecord, Long> due = new ConcurrentHashMap<>();

  RestartNotices(
      List<HostRecord> hosts, int state, RemotePortmapper portmapper, Grace grace, Ticker ticker) {
    this.portmapper = portmapper;
    this.grace = grace;
    this.ticker = ticker;
    this.state = state;
    start = ticker.read();
    executor = Daemons.pool("nsm-notice-%d", Callbacks.THREADS, hosts.size() + 1);
    hosts.forEach(host -> due.put(host, start));
  }

  /** Starts the attempts that are due, and does not wait for them. */
  synchronized void sweep() {
    long now = ticker.read();
    due.forEach(
        (host, time) -> {
          if (now - time >= 0) {
            due.remove(host);
            executor.execute(() -> send(host));
          }
        });
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }

  private void send(HostRecord host) {
    // Linux's statd resolves the name that was mounted, and compares addresses with this one.
    String name = InetAddresses.toAddrString(host.local());
    try {
      portmapper
          .find(host.id().address(), host.local(), NsmProgram.NUMBER, NsmProgram.VERSION)
          .call(
              NsmProgram.NOTIFY,
              out -> out.writeString(name).writeInt(state),
              XdrReader::remaining);
    } catch (IOException e) {
      long now = ticker.read();
      if (now - start < PATIENCE.toNanos()) {
        due.put(host, now + (grace.isActive() ? GRACE_PAUSE : LATER_PAUSE).toNanos());
      } else {
        LOG.warn(
            "{} could not be told that its locks are lost: {}.",
            InetAddresses.toAddrString(host.id().address()),
            e.getMessage());
      }
    }
  }
}
