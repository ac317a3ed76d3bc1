package pgnfs.volume;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Catalog;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.engine.CommitWatcher;
import pgnfs.engine.OwnedVolumes;
import pgnfs.engine.Shared;
import pgnfs.engine.StorageMeters;
import pgnfs.engine.StorageSettings;
import pgnfs.engine.Volume;
import pgnfs.fs.ClientRecords;
import pgnfs.fs.DelegationRecords;
import pgnfs.fs.Unavailable;
import pgnfs.fs.Volumes;
import pgnfs.leader.ClientTable;
import pgnfs.leader.DelegationTable;
import pgnfs.leader.LeaderElection;
import pgnfs.leader.Lease;
import pgnfs.leader.ServerRow;
import pgnfs.maintenance.Cleanup;
import pgnfs.maintenance.Maintenance;
import pgnfs.maintenance.WriteThrottle;
import pgnfs.write.AnsweredRequests;
import pgnfs.write.CoalescingTask;
import pgnfs.write.Delegations;
import pgnfs.write.DiskFull;
import pgnfs.write.Durability;
import pgnfs.write.GracePeriod;
import pgnfs.write.InheritedDelegations;
import pgnfs.write.LockWaits;
import pgnfs.write.WriteBuffer;

/** The storage of a process for as long as it is the active one for its server name. */
public final class ActiveStorage implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ActiveStorage.class);
  private static final Duration CHORE_INTERVAL = Duration.ofSeconds(1);

  /** How long closing waits for a database that is away. Clients still hold what is not flushed. */
  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(20);

  private static final int MAX_UPLOADERS = 4;
  private static final int FOLLOWERS = 16;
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
  private final InheritedDelegations inherited;
  private final ExecutorService background;
  private final ExecutorService readers;
  private final ScheduledExecutorService appliers;
  // A volume has at most one task in each of these two queues.
  private final ExecutorService followers =
      Daemons.pool("pgnfs-follower-%d", FOLLOWERS, Integer.MAX_VALUE);
  private final ExecutorService recoverers = Daemons.pool("pgnfs-recover-%d", 2, Integer.MAX_VALUE);
  private final ScheduledExecutorService chores =
      Executors.newScheduledThreadPool(2, Daemons.named("pgnfs-chores-%d"));

  private volatile Runnable onInquiry = () -> {};

  private ActiveStorage(Database database, StorageSettings settings, Lease lease, Bytes handleKey) {
    this.database = database;
    this.settings = settings;
    this.lease = lease;
    this.handleKey = handleKey;
    // Uploads leave most of the pool to the writers and to reads.
    int uploaders = Math.max(1, Math.min(database.poolSize() / 4, MAX_UPLOADERS));
    // The flushers bound this queue. What is handed in after the end is dropped with the buffer.
    background = Daemons.pool("pgnfs-upload-%d", uploaders, Integer.MAX_VALUE);
    readers = Daemons.pool("pgnfs-read-ahead-%d", uploaders, QUEUED_READS);
    appliers =
        new ScheduledThreadPoolExecutor(
            uploaders, Daemons.named("pgnfs-journal-%d"), new ThreadPoolExecutor.DiscardPolicy());
    caches = new Caches(settings.caches());
    buffer = new WriteBuffer.Budget(settings.writeBufferBytes());
    meters = new StorageMeters(settings.meters(), settings.clock());
    meters.watch(caches, buffer, database);
    var waiters = new LockWaits.Limits();
    var answers = new AnsweredRequests.Loaded();
    var grace = new GracePeriod();
    var delegations = new Delegations.All();
    inherited = new InheritedDelegations(delegations, grace, lease.servingTime());
    var diskFull = new DiskFull(Ticker.systemTicker());
    var throttle = new WriteThrottle(Ticker.systemTicker());
    clients = new ClientTable(database, settings.serverName(), lease);
    var shared =
        new Shared(
            database,
            settings,
            lease,
            caches,
            buffer,
            waiters,
            answers,
            grace,
            delegations,
            diskFull,
            throttle::admit,
            meters,
            appliers,
            background,
            readers,
            followers,
            recoverers);
    volumes =
        new OwnedVolumes(
            database,
            lease,
            settings.serverName(),
            settings.clock(),
            grace,
            inherited,
            meters,
            (id, name) -> new Volume(id, name, shared));
    meters.watchJournals(volumes.all());
    var host =
        new Maintenance.Host(
            settings.serverName(),
            settings.clock(),
            Ticker.systemTicker(),
            diskFull::isRecent,
            volumes.turnover(),
            throttle,
            meters);
    maintenance = new Maintenance(database, settings.maintenance(), host);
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
    try {
      storage.start();
    } catch (RuntimeException e) {
      storage.stop(/* release= */ true);
      throw e;
    }
    return storage;
  }

  public Volumes volumes() {
    return volumes;
  }

  public ClientRecords clients() {
    return clients;
  }

  public DelegationRecords delegations() {
    return new DelegationTable(database, settings.serverName(), lease);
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

  /** Sets what runs when a command may have asked this server something. It must not wait. */
  public void onInquiry(Runnable listener) {
    onInquiry = listener;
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

  /** Flushes the buffered writes, applies the journals, and frees the name for a successor. */
  @Override
  public void close() {
    Thread flush = Daemons.start("pgnfs-flush", this::flushAll);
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
    appliers.shutdownNow();
    List.of(background, readers, followers, recoverers).forEach(ExecutorService::shutdown);
  }

  private void flushAll() {
    volumes.all().forEach(volume -> CoalescingTask.attempt(volume.flusher::flushAll));
    volumes.all().forEach(volume -> CoalescingTask.attempt(volume.journal::drain));
    volumes.all().forEach(volume -> CoalescingTask.attempt(volume.accessTimes::flush));
  }

  private void start() {
    delegations().list().forEach(inherited::add);
    repeat(inherited::tidy);
    repeat(() -> volumes.tidy(maintenance::changed));
    repeat(() -> maintenance.tick(volumes::attendTo, volumes::forget));
    Daemons.start(
        "pgnfs-listener",
        new CommitWatcher(database, lease, volumes, maintenance::changed, () -> onInquiry.run()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  private void repeat(Runnable chore) {
    Runnable whileServing =
        () -> {
          lease.awaitValid();
          chore.run();
        };
    chores.scheduleWithFixedDelay(
        () -> CoalescingTask.attempt(whileServing),
        0,
        CHORE_INTERVAL.toMillis(),
        TimeUnit.MILLISECONDS);
  }
}
