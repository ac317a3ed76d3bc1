package pgnfs.engine;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.time.InstantSource;
import java.util.OptionalLong;
import pgnfs.db.Database;
import pgnfs.db.Reserve;
import pgnfs.fs.FileSystem;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.leader.Lease;
import pgnfs.maintenance.Signs;
import pgnfs.read.AccessTimes;
import pgnfs.read.BlobLoader;
import pgnfs.read.BlobReader;
import pgnfs.read.Epoch;
import pgnfs.read.History;
import pgnfs.read.Locator;
import pgnfs.read.Views;
import pgnfs.read.VolumeReader;
import pgnfs.read.VolumeState;
import pgnfs.store.BlobTable;
import pgnfs.store.JournalTable;
import pgnfs.store.LogRow;
import pgnfs.store.OutsideCommits;
import pgnfs.store.Space;
import pgnfs.store.TreeTables;
import pgnfs.store.VolumeLog;
import pgnfs.write.AccessTimeFlusher;
import pgnfs.write.Acknowledgements;
import pgnfs.write.AnsweredRequests;
import pgnfs.write.CoalescingTask;
import pgnfs.write.Delegations;
import pgnfs.write.DiskFull;
import pgnfs.write.Flusher;
import pgnfs.write.GroupCommit;
import pgnfs.write.Holds;
import pgnfs.write.Journal;
import pgnfs.write.LockWaits;
import pgnfs.write.LogFollower;
import pgnfs.write.Orphans;
import pgnfs.write.VolumeWriter;
import pgnfs.write.WriteBuffer;
import pgnfs.write.WritePath;

/** One volume that this process serves: its parts, wired together. */
public final class Volume {
  /** After this many chores without a commit, a volume gives back what it grew for its writers. */
  private static final int IDLE_CHORES = 10;

  /** While SQL commits come faster than they are followed, they are followed in groups. */
  private static final Duration FOLLOWING_PAUSE = Duration.ofMillis(5);

  public final VolumeId id;
  public final VolumeState state;
  public final Flusher flusher;
  public final AccessTimeFlusher accessTimes;
  public final Journal journal;
  public final Views views;
  final WritePath writes;
  final FileSystem blocking;
  final FileSystem nonBlocking;

  private final VolumeWriter writer;
  private final VolumeLog log;
  private final Reserve reserve;
  private final LogFollower follower;
  private final Orphans orphans;
  private final Locator locator;
  private final AnsweredRequests answered;
  private final CoalescingTask catchingUp;
  private final CoalescingTask recovering;

  /** As the last sweep measured it. */
  volatile Space space = Space.NONE;

  // Used only by the thread that does the chores.
  private long tidiedAt;
  private int idleChores;
  private long pruneAfter;
  private long prunedUpTo;

  /** Makes the parts of a volume from what all volumes share. It does no I/O. */
  public Volume(VolumeId id, VolumeName name, Shared shared) {
    this.id = id;
    Database database = shared.database();
    Lease lease = shared.lease();
    DiskFull diskFull = shared.diskFull();
    Delegations delegations = shared.delegations().of(id);
    InstantSource clock = shared.settings().clock();
    Ticker ticker = Ticker.systemTicker();
    reserve = database.reserve();
    var tables = new TreeTables(database, id, OptionalLong.empty());
    var outside = new OutsideCommits(database, id);
    var blobTable = new BlobTable(database, id);
    log = new VolumeLog(database, id, clock);

    answered = new AnsweredRequests(shared.answers(), lease, log);
    var holds = new Holds(shared.grace());
    var buffer = new WriteBuffer(shared.budget(), diskFull, reserve, clock, ticker);
    state =
        new VolumeState(
            id,
            name,
            lease,
            buffer,
            new AccessTimes(clock),
            since -> Epoch.begin(database, shared.caches(), id, since));
    journal = journal(shared);
    String server = shared.settings().serverName();
    var acks = new Acknowledgements(lease, outside, delegations, this::catchUpSoon);
    follower =
        new LogFollower(
            lease, server, buffer, state, tables, log, journal, outside, holds, answered, acks);
    GroupCommit commit = groupCommit(shared, tables, outside, holds, delegations);
    var waits = new LockWaits(shared.waiters(), lease, outside, ticker);
    writer = new VolumeWriter(commit, waits, ticker);
    flusher = new Flusher(buffer, state, writer, blobTable, diskFull, shared.uploaders(), ticker);
    accessTimes = new AccessTimeFlusher(state, writer, reserve, shared.uploaders());
    orphans = new Orphans(holds, tables, journal, writer, shared.uploaders());
    locator = new Locator(lease, tables);
    var reader = new VolumeReader(lease, state, tables, writer);
    writes =
        new WritePath(
            state,
            reader,
            writer,
            waits,
            buffer,
            flusher,
            holds,
            delegations,
            diskFull,
            shared.throttle(),
            clock);

    var history = new History(database, lease, shared.caches(), clock, id, state);
    views = new Views(reader, history, true);
    var cached = new Views(reader, history, false);
    BlobReader blobs = blobReader(shared, blobTable);
    blocking =
        fileSystem(views, blobs, new VolumeDelegator(state, delegations, orphans, cached, true));
    nonBlocking =
        fileSystem(cached, blobs, new VolumeDelegator(state, delegations, orphans, cached, false));
    catchingUp = new CoalescingTask(shared.followers(), this::catchUp, FOLLOWING_PAUSE);
    recovering = new CoalescingTask(shared.recoverers(), this::catchUp);
  }

  private Journal journal(Shared shared) {
    var table = new JournalTable(shared.database(), id, log);
    return new Journal(
        state,
        log,
        table,
        shared.settings().journal(),
        shared.appliers(),
        shared.observer()::applied,
        Ticker.systemTicker());
  }

  private GroupCommit groupCommit(
      Shared shared,
      TreeTables tables,
      OutsideCommits outside,
      Holds holds,
      Delegations delegations) {
    return new GroupCommit(
        shared.lease(),
        state,
        tables,
        journal,
        outside,
        follower,
        holds,
        delegations,
        shared.diskFull(),
        reserve,
        shared.settings().durability(),
        shared.settings().clock(),
        shared.observer());
  }

  private BlobReader blobReader(Shared shared, BlobTable table) {
    var loader = new BlobLoader(shared.lease(), table);
    return new BlobReader(
        state, views, loader, shared.readers(), shared.settings().caches().data(), this::catchUp);
  }

  /** Has the volume show what others have committed to it, without waiting for that. */
  void catchUpSoon() {
    catchingUp.request();
  }

  /**
   * Catches up with what the volume has not heard of, without waiting. A volume that no client asks
   * for recovers too, which fences the previous process out.
   */
  void attendTo(Signs signs) {
    space = signs.space();
    if (!state.isServing()) {
      recovering.request();
    } else if (follower.lags(signs.outside())) {
      catchUpSoon();
    }
  }

  long turnover() {
    return state.traffic().written.sum() + state.traffic().deleted.sum();
  }

  private FileSystem fileSystem(Views seen, BlobReader blobs, VolumeDelegator delegator) {
    boolean mayWait = delegator.mayWait();
    return new VolumeFileSystem(
        id, state, seen, locator, blobs, writes, orphans, delegator, answered, reserve, mayWait,
        null);
  }

  private void catchUp() {
    follower.fallBehind();
    writer.await();
    orphans.sweepSoon();
  }

  /** Starts the chores that are due, and tells whether the log has moved since the last call. */
  boolean tidy() {
    CoalescingTask.attempt(flusher::tidy);
    accessTimes.tidy();
    CoalescingTask.attempt(orphans::sweepSoon);
    CoalescingTask.attempt(this::pruneLog);
    long before = tidiedAt;
    tidiedAt = state.tip().position();
    idleChores = tidiedAt == before ? idleChores + 1 : 0;
    if (idleChores == IDLE_CHORES) {
      state.shrink();
    }
    return tidiedAt != before;
  }

  private void pruneLog() {
    LogRow tip = state.tip();
    long before = tip.position() - VolumeLog.KEPT_ROWS;
    // A recovering volume may need an old row to learn whether the database has lost commits.
    if (!state.isServing() || before < pruneAfter - 2 * VolumeLog.KEPT_ROWS) {
      pruneAfter = 0;
      prunedUpTo = 0;
    } else if (before > pruneAfter) {
      answered.preload();
      prunedUpTo = log.prune(prunedUpTo, before, tip);
      pruneAfter = before + VolumeLog.KEPT_ROWS;
    }
  }
}
