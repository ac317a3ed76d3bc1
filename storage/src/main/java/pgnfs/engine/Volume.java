package pgnfs.engine;

import com.google.common.base.Ticker;
import java.time.InstantSource;
import java.util.OptionalLong;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Catalog;
import pgnfs.base.Nanos;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.db.Reserve;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.leader.Lease;
import pgnfs.read.BlobLoader;
import pgnfs.read.BlobReader;
import pgnfs.read.Epoch;
import pgnfs.read.History;
import pgnfs.read.Views;
import pgnfs.read.VolumeReader;
import pgnfs.read.VolumeState;
import pgnfs.store.BlobTable;
import pgnfs.store.HistoryTables;
import pgnfs.store.LogRow;
import pgnfs.store.OutsideCommits;
import pgnfs.store.TreeTables;
import pgnfs.store.VolumeLog;
import pgnfs.write.CoalescingTask;
import pgnfs.write.DiskFull;
import pgnfs.write.Flusher;
import pgnfs.write.GracePeriod;
import pgnfs.write.GroupCommit;
import pgnfs.write.Holds;
import pgnfs.write.LockWaits;
import pgnfs.write.LogFollower;
import pgnfs.write.Orphans;
import pgnfs.write.VolumeWriter;
import pgnfs.write.WriteBuffer;
import pgnfs.write.WritePath;

/** One volume that this process serves: its parts, wired together. */
public final class Volume {
  private static final Logger LOG = LoggerFactory.getLogger(Volume.class);

  /** The log is cut back by this many rows once it has twice as many. */
  private static final long LOG_ROWS = 5_000;

  public final VolumeId id;
  public final VolumeName name;
  public final VolumeState state;
  public final Flusher flusher;
  public final Views views;
  final WritePath writes;
  final FileSystem blocking;
  final FileSystem nonBlocking;

  private final InstantSource clock;
  private final VolumeWriter writer;
  private final VolumeLog log;
  private final LogFollower follower;
  private final Orphans orphans;
  private final CoalescingTask catchingUp;
  private final CoalescingTask tending;
  private long pruneAfter;
  private long prunedUpTo;

  /** Makes the parts of a volume from what all volumes share. It does no I/O. */
  public Volume(
      VolumeId id,
      VolumeName name,
      Database database,
      StorageSettings settings,
      Lease lease,
      Caches caches,
      WriteBuffer.Budget budget,
      LockWaits.Limits waiters,
      GracePeriod grace,
      DiskFull diskFull,
      WritePath.Throttle throttle,
      GroupCommit.Observer observer,
      Executor uploaders,
      Executor readers,
      Executor followers) {
    this.id = id;
    this.name = name;
    clock = settings.clock();
    Ticker ticker = Ticker.systemTicker();
    Reserve reserve = database.reserve();
    var tables = new TreeTables(database, id, OptionalLong.empty());
    var outside = new OutsideCommits(database, id);
    var blobTable = new BlobTable(database, id);
    log = new VolumeLog(database, id, clock);

    var holds = new Holds(grace);
    var buffer = new WriteBuffer(budget, diskFull, reserve, clock, ticker);
    state = new VolumeState(id, lease, buffer, since -> Epoch.begin(database, caches, id, since));
    follower =
        new LogFollower(lease, settings.serverName(), buffer, state, tables, log, outside, holds);
    var commit =
        new GroupCommit(
            lease,
            state,
            tables,
            log,
            outside,
            follower,
            holds,
            diskFull,
            reserve,
            settings.durability(),
            clock,
            observer);
    var waits = new LockWaits(waiters, lease, outside, ticker);
    writer = new VolumeWriter(commit, waits, ticker);
    flusher = new Flusher(buffer, state, writer, blobTable, diskFull, uploaders, ticker);
    orphans = new Orphans(holds, tables, writer, uploaders);
    var reader = new VolumeReader(lease, state, tables, writer);
    writes =
        new WritePath(
            state, reader, writer, waits, buffer, flusher, holds, diskFull, throttle, clock);

    var history = new History(database, lease, caches, clock, id, state);
    views = new Views(reader, history, true);
    var cached = new Views(reader, history, false);
    var loader = new BlobLoader(lease, blobTable);
    var blobs =
        new BlobReader(state, views, loader, readers, settings.caches().data(), this::catchUp);
    blocking = new VolumeFileSystem(id, name, state, views, blobs, writes, orphans, reserve, true);
    nonBlocking =
        new VolumeFileSystem(id, name, state, cached, blobs, writes, orphans, reserve, false);
    catchingUp = new CoalescingTask(followers, this::catchUp);
    tending =
        new CoalescingTask(followers, new Tending(name, new HistoryTables(database, id, clock)));
  }

  /** Checks the volume against the database and fences it, unless that has been done. */
  public void recover() {
    try {
      writer.await();
    } catch (FsException e) {
      LOG.debug("Volume {} did not recover.", name, e);
    }
  }

  /** Has the volume show what others have committed to it, without waiting for that. */
  void catchUpSoon() {
    catchingUp.request();
  }

  /** Does, without waiting, what the catalog shows to be due. */
  void attendTo(Catalog.Due due) {
    if (follower.lags(due.outside())) {
      catchUpSoon();
    }
    boolean isLogAhead = state.tip().time() > Nanos.of(clock.instant());
    if (due.needsTending() || isLogAhead) {
      tending.request();
    }
  }

  private void catchUp() {
    follower.fallBehind();
    writer.await();
    orphans.sweepSoon();
  }

  /** Does the chores that no client asks for. For one thread. */
  public void tidy() {
    CoalescingTask.attempt(flusher::tidy);
    CoalescingTask.attempt(orphans::sweepSoon);
    CoalescingTask.attempt(this::pruneLog);
  }

  private void pruneLog() {
    LogRow tip = state.tip();
    long before = tip.position() - LOG_ROWS;
    // A recovering volume may need an old row to learn whether the database has lost commits.
    if (!state.isServing() || before < pruneAfter - 2 * LOG_ROWS) {
      pruneAfter = 0;
      prunedUpTo = 0;
    } else if (before > pruneAfter) {
      prunedUpTo = log.prune(prunedUpTo, before, tip);
      pruneAfter = before + LOG_ROWS;
    }
  }
}
