package pgnfs.volume;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Catalog;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.engine.CommitWatcher;
import pgnfs.engine.OwnedVolumes;
import pgnfs.engine.StorageMeters;
import pgnfs.engine.StorageSettings;
import pgnfs.engine.Volume;
import pgnfs.fs.ClientRecords;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.fs.Volumes;
import pgnfs.leader.ClientTable;
import pgnfs.leader.LeaderElection;
import pgnfs.leader.Lease;
import pgnfs.leader.ServerRow;
import pgnfs.leader.StoredClients;
import pgnfs.maintenance.Cleanup;
import pgnfs.maintenance.Maintenance;
import pgnfs.maintenance.WriteThrottle;
import pgnfs.write.DiskFull;
import pgnfs.write.Durability;
import pgnfs.write.GracePeriod;
import pgnfs.write.LockWaits;
import pgnfs.write.WriteBuffer;

/** The storage of a process for as long as it is the active one for its server name. */
public final class ActiveStorage implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ActiveStorage.class);
  private static final Duration CHORE_INTERVAL = Duration.ofSeconds(1);

  /** How long closing waits for a database that is away. Clients still hold what is not flushed. */
  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(20);

  private static final int MAX_UPLOADERS = 4;
  private static final int QUEUED_READS = 64;

  private final Database database;
  private final StorageSettings settings;
  private final Caches caches;
  private final WriteBuffer.Budget buffer;
  private final StorageMeters meters;
  private final Maintenance maintenance;
  private final Lease lease;
  private final Bytes handleKey;
  private final OwnedVolumes volumes;
  private final ClientRecords clients;
  private final ExecutorService background;
  private final ExecutorService readers;
  private final ExecutorService followers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          threads("pgnfs-follower-%d"),
          new ThreadPoolExecutor.DiscardPolicy());
  private final ScheduledExecutorService chores =
      Executors.newSingleThreadScheduledExecutor(threads("pgnfs-chores"));

  private ActiveStorage(Database database, StorageSettings settings, Lease lease, Bytes handleKey) {
    this.database = database;
    this.settings = settings;
    this.lease = lease;
    this.handleKey = handleKey;
    // Uploads leave most of the pool to the writers and to reads.
    int uploaders = Math.max(1, Math.min(database.poolSize() / 4, MAX_UPLOADERS));
    // The flushers bound this queue. What is handed in after the end is dropped with the buffer.
    background = pool(uploaders, Integer.MAX_VALUE, "pgnfs-upload-%d");
    readers = pool(uploaders, QUEUED_READS, "pgnfs-read-ahead-%d");
    caches = new Caches(settings.caches());
    buffer = new WriteBuffer.Budget(settings.writeBufferBytes());
    meters = new StorageMeters(settings.meters(), settings.clock());
    meters.watch(caches, buffer, database);
    var waiters = new LockWaits.Limits();
    var grace = new GracePeriod();
    var diskFull = new DiskFull(Ticker.systemTicker());
    var throttle = new WriteThrottle(Ticker.systemTicker());
    clients =
        new StoredClients(lease, new ClientTable(database, settings.serverName(), lease.token()));
    volumes =
        new OwnedVolumes(
            lease,
            settings.serverName(),
            grace,
            meters,
            new Catalog(database, settings.clock()),
            (id, name) ->
                new Volume(
                    id,
                    name,
                    database,
                    settings,
                    lease,
                    caches,
                    buffer,
                    waiters,
                    grace,
                    diskFull,
                    throttle::admit,
                    meters,
                    background,
                    readers,
                    followers));
    var host =
        new Maintenance.Host(
            settings.serverName(),
            settings.clock(),
            Ticker.systemTicker(),
            lease::isValid,
            diskFull::isRecent,
            volumes::turnover,
            volumes::written,
            throttle,
            meters);
    maintenance = Maintenance.start(database, settings.maintenance(), host, followers);
    diskFull.setRescue(maintenance::makeRoom);
  }

  /**
   * Waits until no other process is active for the server name, and takes it over with its volumes.
   * The first start of all creates the volume {@code data}.
   *
   * @param onWaiting told once which process is active, if one is
   * @throws UserError if the database does not offer the durability
   */
  public static ActiveStorage await(
      Database database, StorageSettings settings, Consumer<String> onWaiting)
      throws InterruptedException {
    if (database.isDistributed() && settings.durability() == Durability.RELAXED) {
      // A flush reaches one worker, and the lease does not notice that another has crashed.
      throw new UserError(
          "The tables are distributed on Citus, where only --durability strict is offered.");
    }
    Bytes handleKey = new Catalog(database, settings.clock()).start(settings.serverName());
    var row = new ServerRow(database, settings.serverName());
    try {
      LeaderElection.await(row, Ticker.systemTicker(), onWaiting);
    } catch (InterruptedException | RuntimeException e) {
      row.close();
      throw e;
    }
    Lease lease = Lease.start(row, database, Ticker.systemTicker());
    var storage = new ActiveStorage(database, settings, lease, handleKey);
    storage.startChores();
    storage.followers.execute(new CommitWatcher(database, lease, storage.volumes));
    return storage;
  }

  public Volumes volumes() {
    return volumes;
  }

  public ClientRecords clients() {
    return clients;
  }

  /**
   * Returns a monotonic clock that stands still while this process cannot answer. What clients must
   * do in time is measured by it, so that they lose nothing because the database was away.
   */
  public Ticker servingTime() {
    return lease.servingTime();
  }

  /** Returns the secret that signs file handles. It is the same for every server of a database. */
  public Bytes handleKey() {
    return handleKey;
  }

  /** Completes if another process takes the name, after which every call is {@link Unavailable}. */
  public CompletableFuture<Void> replaced() {
    return lease.replaced();
  }

  /** Tells whether calls are answered now, and do not wait for the database. */
  public boolean isServing() {
    return lease.isValid() && !database.isLockedOut();
  }

  public void dropCaches() {
    caches.clear();
  }

  /**
   * Runs all maintenance now, and returns its report.
   *
   * @throws UserError if the database fails
   */
  public String vacuum() {
    try {
      return String.join("\n", new Cleanup(database, settings.clock(), meters).run().describe());
    } catch (DatabaseException e) {
      throw database.explain(e);
    }
  }

  /** Flushes the buffered writes, and frees the name for a successor. */
  @Override
  public void close() {
    var flush = new Thread(this::flushAll, "pgnfs-flush");
    flush.setDaemon(true);
    flush.start();
    long waitingSince = System.nanoTime();
    long buffered = buffer.used();
    // Goes on for as long as the buffer shrinks.
    while (flush.isAlive() && System.nanoTime() - waitingSince < FLUSH_PATIENCE.toNanos()) {
      Uninterruptibles.joinUninterruptibly(flush, CHORE_INTERVAL);
      if (buffer.used() < buffered) {
        buffered = buffer.used();
        waitingSince = System.nanoTime();
      }
    }
    if (buffer.used() > 0) {
      LOG.warn("Some buffered writes were not stored. Their clients will send them again.");
    }
    stop(true);
  }

  /** Stops as a crash would: nothing is flushed, and a successor waits out the lease. */
  public void abandon() {
    stop(false);
  }

  private void stop(boolean release) {
    maintenance.close();
    lease.end(release);
    meters.close();
    chores.shutdown();
    background.shutdown();
    readers.shutdown();
    followers.shutdown();
  }

  private void flushAll() {
    for (Volume volume : volumes.all()) {
      try {
        volume.flusher.flushAll();
      } catch (FsException | Unavailable e) {
        LOG.debug("Volume {} was not flushed.", volume.name, e);
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  private void startChores() {
    chores.scheduleWithFixedDelay(
        this::doChores, 0, CHORE_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void doChores() {
    try {
      lease.awaitValid();
      for (Volume volume : volumes.refresh()) {
        if (!volume.state.isServing()) {
          volume.recover(); // Fences out the previous process even if no client comes.
        }
        volume.tidy();
      }
      volumes.attendToAll();
    } catch (DatabaseException | Unavailable e) {
      LOG.debug("The chores are put off.", e);
    } catch (RuntimeException e) {
      LOG.error("A chore failed.", e);
    }
  }

  private static ExecutorService pool(int threads, int queued, String name) {
    return new ThreadPoolExecutor(
        threads,
        threads,
        0,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(queued),
        threads(name),
        new ThreadPoolExecutor.DiscardPolicy());
  }

  private static ThreadFactory threads(String name) {
    return new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build();
  }
}
