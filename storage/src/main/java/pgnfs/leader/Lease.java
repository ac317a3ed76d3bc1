package pgnfs.leader;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.fs.VolumeId;

/**
 * This process's right to answer for its server name. No query can stop answers from a cache, so
 * they are given only for a short term after each beat, which a successor waits out.
 */
public final class Lease {
  static final Duration TERM = Duration.ofMillis(1500);

  /** Longer than a term, with room for two clocks that run at different rates. */
  public static final Duration SAFELY_OVER = TERM.plusMillis(200);

  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Duration BEAT_INTERVAL = Duration.ofMillis(250);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(50);

  /**
   * The time for which answers may be given.
   *
   * @param lost the nanoseconds before this term that no term covered
   */
  private record Term(long expiry, long lost) {}

  /**
   * The events after which cached state may be wrong: a new connection for the beats, as the
   * database may have crashed or been replaced meanwhile, and a volume's move to another server.
   *
   * @param count how many there have been
   * @param connection the count at the last new connection
   * @param stayed the volumes that the moves have spared
   */
  private record Breaks(int count, int connection, Set<VolumeId> stayed) {}

  private final ServerRow row;
  private final Database database;
  private final Ticker ticker;
  private final Thread heartbeat = Daemons.named("pgnfs-lease").newThread(this::beatUntilEnded);
  private final CompletableFuture<Void> replaced = new CompletableFuture<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile Term term;
  private volatile Breaks breaks = new Breaks(0, 0, Set.of());
  private volatile boolean releaseAtEnd;

  /** The count of volumes that were moved away, as of the last beat. */
  private @Nullable Long departures;

  /** Starts to renew a name that the row has just taken, and takes over the row. */
  public static Lease start(ServerRow row, Database database, Ticker ticker) {
    var lease = new Lease(row, database, ticker);
    lease.heartbeat.start();
    return lease;
  }

  private Lease(ServerRow row, Database database, Ticker ticker) {
    this.row = row;
    this.database = database;
    this.ticker = ticker;
    term = new Term(ticker.read(), 0);
  }

  public long token() {
    return row.token();
  }

  /** Returns a number that changes when the beats get a new connection. */
  public int connection() {
    return breaks.connection();
  }

  /** Counts the breaks so far, for {@link #isUnbroken}. */
  public int breaks() {
    return breaks.count();
  }

  /** Tells whether what was cached of a volume at that count of breaks can still be trusted. */
  public boolean isUnbroken(VolumeId volume, int since) {
    Breaks now = breaks;
    return since == now.count() || (since >= now.connection() && now.stayed().contains(volume));
  }

  public boolean isValid() {
    return term.expiry() - ticker.read() > 0 && !isEnded();
  }

  /** Returns a clock that runs only while the lease is valid. */
  public Ticker servingTime() {
    return new Ticker() {
      @Override
      public long read() {
        Term present = term;
        return present.expiry() + Math.min(0, ticker.read() - present.expiry()) - present.lost();
      }
    };
  }

  /** Waits for as long as the database is away. */
  public void awaitValid() {
    while (!isValid()) {
      await(Wait.Kind.DATABASE, Duration.ofMillis(5));
    }
  }

  /** Sleeps, or throws {@link Unavailable} as soon as this process stops serving. */
  public void pause(Duration time) {
    if (endsWithin(time)) {
      throw new Unavailable("this process is no longer active for " + row.name());
    }
  }

  /** Runs a statement that is safe to repeat, for as long as the database is away. */
  public <T> T patiently(Supplier<T> statement) {
    while (true) {
      try {
        return statement.get();
      } catch (DatabaseException e) {
        switch (e.kind()) {
          case DISCONNECTED, NOT_SENT, LOCKED -> LOG.debug("Waiting for the database.", e);
          case REPLACED -> lose();
          case DISK_FULL -> LOG.debug("Waiting for room on the database's disk.", e);
          case OUT_OF_STEP, OTHER -> {
            LOG.error("The database refused a statement.", e);
            throw new FsException(FsError.IO, e);
          }
        }
        await(obstacleOf(e), RETRY_PAUSE);
      }
    }
  }

  public CompletableFuture<Void> replaced() {
    return replaced;
  }

  /** Stops answering. Without a release, a successor waits as it would after a crash. */
  public void end(boolean release) {
    releaseAtEnd = release;
    ended.countDown();
    Uninterruptibles.joinUninterruptibly(heartbeat, TERM.multipliedBy(2));
  }

  private static Wait obstacleOf(DatabaseException failure) {
    return switch (failure.kind()) {
      case NOT_SENT -> Wait.Kind.CONNECTION;
      case LOCKED -> Wait.Kind.TRANSACTION;
      case DISK_FULL -> Wait.Kind.DISK;
      case DISCONNECTED, REPLACED, OUT_OF_STEP, OTHER -> Wait.Kind.DATABASE;
    };
  }

  private void await(Wait obstacle, Duration time) {
    Wait outer = WatchedThread.beginWait(obstacle);
    try {
      pause(time);
    } finally {
      WatchedThread.endWait(outer);
    }
  }

  private boolean isEnded() {
    return ended.getCount() == 0;
  }

  private boolean endsWithin(Duration time) {
    return Uninterruptibles.awaitUninterruptibly(ended, time);
  }

  private void lose() {
    ended.countDown();
    replaced.complete(null);
  }

  private void beatUntilEnded() {
    try (row) {
      boolean away = false;
      do {
        away = !beat(away);
      } while (!endsWithin(BEAT_INTERVAL));
      if (releaseAtEnd && !away) {
        row.release();
      }
    } catch (DatabaseException e) {
      LOG.debug("The name was not released, so a successor will wait out the lease.", e);
    } catch (UserError e) {
      LOG.warn("{}", e.getMessage());
    } finally {
      if (!isEnded()) {
        lose(); // With no more beats, calls would wait for ever.
      }
    }
  }

  private boolean beat(boolean wasAway) {
    long start = ticker.read();
    try {
      Optional<Long> count = row.beat();
      if (count.isEmpty()) {
        lose();
        return true;
      }
      if (departures != null && !departures.equals(count.get())) {
        breaks = new Breaks(breaks.count() + 1, breaks.connection(), row.settledVolumes());
      }
      departures = count.get();
    } catch (DatabaseException e) {
      long now = ticker.read();
      if (term.expiry() - now > 0) {
        term = new Term(now, term.lost());
      }
      if (!wasAway && !e.isReadOnly()) { // That is logged with its cause when a report fails.
        LOG.warn("Lost the database; clients wait until it is back: {}", e.getMessage());
      }
      return false;
    }
    if (wasAway) {
      database.discardConnections();
      breaks = new Breaks(breaks.count() + 1, breaks.count() + 1, Set.of());
      LOG.info("The database is back.");
    }
    long now = ticker.read();
    long expiry = start + TERM.toNanos();
    if (expiry - now > 0) {
      term = new Term(expiry, term.lost() + Math.max(0, now - term.expiry()));
    }
    return true;
  }
}
