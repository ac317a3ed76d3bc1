package pgnfs.net;

import com.google.common.base.Ticker;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Limits the number of connections, and closes those whose clients have stalled or gone quiet.
 *
 * <p>A closed connection counts until its calls have ended. Otherwise a client could fill the
 * workers' queue by sending a call and reconnecting, over and over.
 */
final class Connections {
  private static final Logger LOG = LoggerFactory.getLogger(Connections.class);

  private final int limit;
  private final Ticker ticker;

  /** Guarded by this. */
  private final List<Watch> watches = new ArrayList<>();

  Connections(int limit, Ticker ticker) {
    this.limit = limit;
    this.ticker = ticker;
  }

  /**
   * Admits a connection, at the limit in place of the quietest of the address that has the most.
   * False means that all are busy.
   */
  synchronized boolean admit(Connection connection) {
    if (watches.size() >= limit) {
      sweep();
    }
    if (watches.size() >= limit) {
      Multiset<InetAddress> counts =
          HashMultiset.create(
              Lists.transform(watches, watch -> watch.connection.peer().getAddress()));
      Optional<Watch> quietest =
          watches.stream()
              .filter(watch -> !watch.connection.isBusy())
              .max(
                  Comparator.<Watch>comparingInt(
                          watch -> counts.count(watch.connection.peer().getAddress()))
                      .thenComparingLong(watch -> watch.unchangedNanos));
      if (quietest.isEmpty()) {
        return false;
      }
      watches.remove(quietest.get());
      quietest.get().connection.close();
    }
    watches.add(new Watch(connection, ticker.read()));
    return true;
  }

  synchronized void closeAll() {
    watches.forEach(watch -> watch.connection.close());
  }

  /** Forgets connections that have ended, and closes those that have stalled. */
  synchronized void sweep() {
    watches.removeIf(watch -> !watch.connection.isOpen() && !watch.connection.isBusy());
    long now = ticker.read();
    for (Watch watch : watches) {
      watch.observe(now);
      if (watch.hasStalled()) {
        LOG.info("Closing the connection from {}, which has stalled.", watch.connection.peer());
        watch.connection.close();
      } else if (watch.isAbandoned()) {
        watch.connection.close();
      }
    }
  }

  /** Times a connection by looking at it now and then, so that calls need not read a clock. */
  private static final class Watch {
    private final Connection connection;
    private long progress;
    private boolean awaitsClient;
    private long changedAt;
    private long unchangedNanos;

    Watch(Connection connection, long now) {
      this.connection = connection;
      this.changedAt = now;
    }

    void observe(long now) {
      long newProgress = connection.traffic().progress();
      boolean newAwaitsClient = connection.awaitsClient();
      if (newProgress != progress || newAwaitsClient != awaitsClient) {
        changedAt = now;
      }
      progress = newProgress;
      awaitsClient = newAwaitsClient;
      unchangedNanos = now - changedAt;
    }

    boolean isAbandoned() {
      return !connection.isBusy() && unchangedNanos > Limits.IDLE.toNanos();
    }

    boolean hasStalled() {
      return awaitsClient
          && connection.isOpen()
          && unchangedNanos
              > (connection.isInTheWay() ? Limits.CONTENDED_STALL : Limits.STALL).toNanos();
    }
  }
}
