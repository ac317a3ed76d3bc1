package pgnfs.engine;

import java.util.OptionalLong;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Catalog;
import pgnfs.base.Nanos;
import pgnfs.db.Reserve;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.leader.Lease;
import pgnfs.maintenance.WriteThrottle;
import pgnfs.model.Chunk;
import pgnfs.model.Ids;
import pgnfs.model.Room;
import pgnfs.posix.Draft;
import pgnfs.posix.DraftContext;
import pgnfs.posix.Queries;
import pgnfs.posix.ReadPlan;
import pgnfs.read.BlobReader;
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
import pgnfs.write.Durability;
import pgnfs.write.Flusher;
import pgnfs.write.GroupCommit;
import pgnfs.write.Holds;
import pgnfs.write.LogFollower;
import pgnfs.write.Orphans;
import pgnfs.write.VolumeWriter;

/** One volume that this process serves: its parts, wired together. */
public final class Volume {
  private static final Logger LOG = LoggerFactory.getLogger(Volume.class);

  /** The log is cut back by this many rows once it has twice as many. */
  private static final long LOG_ROWS = 5_000;

  /** Ids for a rehearsal, whose draft is thrown away. */
  private static final Ids NO_IDS = new NoIds();

  final VolumeId id;
  public final VolumeName name;
  public final VolumeState state;
  public final VolumeReader reader;
  final BlobReader blobs;
  public final Flusher flusher;
  final Orphans orphans;
  public final History history;
  final DiskFull diskFull;
  final Reserve reserve;
  final WriteThrottle throttle;
  final FileSystem blocking = new VolumeFileSystem(this, true);
  final FileSystem nonBlocking = new VolumeFileSystem(this, false);
  private final Services services;
  private final VolumeWriter writer;
  private final VolumeLog log;
  private final Holds holds;
  private final LogFollower follower;

  private final CoalescingTask catchingUp;
  private final CoalescingTask tending;
  private long pruneAfter;
  private long prunedUpTo;

  Volume(Services services, VolumeId id, VolumeName name) {
    this.services = services;
    this.id = id;
    this.name = name;
    diskFull = services.diskFull();
    reserve = services.database().reserve();
    throttle = services.throttle();
    Lease lease = services.lease();
    var tables = new TreeTables(services.database(), id, OptionalLong.empty());
    var outside = new OutsideCommits(services.database(), id);
    var blobTable = new BlobTable(services.database(), id);
    log = new VolumeLog(services.database(), id, services.settings().clock());
    holds = new Holds(services.retention());
    state = new VolumeState(services, id);
    follower = new LogFollower(services, state, tables, log, outside, holds);
    var commit = new GroupCommit(services, state, tables, log, outside, follower, holds);
    writer = new VolumeWriter(commit, lease, services.ticker());
    var historyTables = new HistoryTables(services.database(), id, services.settings().clock());
    history = new History(services, id, state, historyTables);
    reader = new VolumeReader(lease, state, tables, writer);
    blobs = new BlobReader(services, state, blobTable, this::planChunk, this::catchUp);
    flusher = new Flusher(services, state, writer, blobTable);
    orphans = new Orphans(services, holds, tables, writer);
    catchingUp = new CoalescingTask(services.followers(), this::catchUp);
    tending = new CoalescingTask(services.followers(), new Tending(name, historyTables));
  }

  /** Commits a change. While others need the writer, what this one will read is loaded first. */
  <T> T change(Function<Draft, T> change) {
    if (writer.isBusy()) {
      long epoch = state.epoch().verifier();
      var context =
          new DraftContext(
              NO_IDS,
              epoch,
              services.settings().clock(),
              holds::isHeld,
              state.tip().feed(),
              Room.AMPLE);
      reader.rehearse(rows -> change.apply(new Draft(rows, context)));
    }
    return writer.submit(change);
  }

  /** Returns once the changes that are under way are published. */
  void awaitWriter() {
    writer.run(draft -> {});
  }

  /** Checks the volume against the database, and claims it, unless that has been done. */
  public void claim() {
    try {
      awaitWriter();
    } catch (FsException e) {
      LOG.debug("Volume {} could not be claimed.", name, e);
    }
  }

  /** Has the volume show what others have committed to it, without waiting for that. */
  void catchUpSoon() {
    catchingUp.request();
  }

  /** Does, without waiting, what the catalog shows to be due. */
  void attendTo(Catalog.Due due) {
    if (due.outside() != follower.acknowledged()) {
      catchUpSoon();
    }
    boolean isLogAhead = state.tip().time() > Nanos.of(services.settings().clock().instant());
    if (due.needsTending() || isLogAhead) {
      tending.request();
    }
  }

  private ReadPlan planChunk(InodeId file, long offset) {
    return new Views(this, true)
        .query(file, rows -> Queries.read(rows, Caller.ROOT, file, offset, Chunk.SIZE));
  }

  private void catchUp() {
    follower.fallBehind();
    awaitWriter();
    orphans.sweepSoon();
  }

  public boolean hasUnflushedChanges() {
    return !state.buffer().isEmpty() || services.settings().durability() == Durability.RELAXED;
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
    // A volume in doubt may need an old row to learn whether the database has lost commits.
    if (state.isInDoubt() || before < pruneAfter - 2 * LOG_ROWS) {
      pruneAfter = 0;
      prunedUpTo = 0;
    } else if (before > pruneAfter) {
      prunedUpTo = log.prune(prunedUpTo, before, tip);
      pruneAfter = before + LOG_ROWS;
    }
  }

  private static final class NoIds implements Ids {
    @Override
    public long nextInode() {
      return 0;
    }

    @Override
    public long nextCookie() {
      return 0;
    }

    @Override
    public long nextBlob() {
      return 0;
    }
  }
}
