package pgnfs.write;

import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.cache.VolumeCaches;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.leader.Lease;
import pgnfs.model.ChangeSet;
import pgnfs.model.Inode;
import pgnfs.posix.Draft;
import pgnfs.read.VolumeState;
import pgnfs.store.LogRow;
import pgnfs.store.OutsideCommits;
import pgnfs.store.TreeTables;
import pgnfs.store.VolumeLog;

/**
 * Keeps a volume's published state in step with its log, when that has rows which the writer did
 * not add, or may have lost some. Only the writer calls the methods that are not public.
 *
 * <p>Recovery fences the volume by adding a row to its log. An SQL transaction may hold the log for
 * as long as it likes, so the volume then serves reads without a fence, and commits wait for one.
 */
public final class LogFollower {
  private static final Logger LOG = LoggerFactory.getLogger(LogFollower.class);

  /** A draft, the log row that shows whether it was stored, and the changes that it is made of. */
  private record Uncertain(Draft draft, LogRow row, List<Pending<?>> changes) {}

  private final Lease lease;
  private final String server;
  private final WriteBuffer buffer;
  private final VolumeState state;
  private final TreeTables tables;
  private final VolumeLog log;
  private final Journal journal;
  private final OutsideCommits outside;
  private final Holds holds;
  private final AnsweredRequests answered;
  private final Acknowledgements acknowledgements;
  private final AtomicBoolean behind = new AtomicBoolean();

  /** A commit that was sent and is not yet published, nor known to have failed. */
  private @Nullable Uncertain uncertain;

  private volatile boolean isFenced;

  public LogFollower(
      Lease lease,
      String server,
      WriteBuffer buffer,
      VolumeState state,
      TreeTables tables,
      VolumeLog log,
      Journal journal,
      OutsideCommits outside,
      Holds holds,
      AnsweredRequests answered,
      Acknowledgements acknowledgements) {
    this.lease = lease;
    this.server = server;
    this.buffer = buffer;
    this.state = state;
    this.tables = tables;
    this.log = log;
    this.journal = journal;
    this.outside = outside;
    this.holds = holds;
    this.answered = answered;
    this.acknowledgements = acknowledgements;
  }

  /** Notes that the log may have moved on. */
  public void fallBehind() {
    behind.set(true);
  }

  /** Tells whether the writer has work to do, given the position of the last outside commit. */
  public boolean lags(long outsidePosition) {
    return outsidePosition != acknowledgements.position() || !isFenced;
  }

  /** Notes a commit that is about to be sent. Without a fence, it fails as the commit would. */
  void sending(Draft draft, LogRow row, List<Pending<?>> changes) {
    if (!isFenced) {
      throw new DatabaseException(DatabaseException.Kind.LOCKED, "a transaction holds the log");
    }
    uncertain = new Uncertain(draft, row, changes);
  }

  /** Notes that the commit which was sent has been published, or has certainly failed. */
  void settled() {
    uncertain = null;
  }

  boolean isUncertain() {
    return uncertain != null;
  }

  /** Does whatever is known to be needed before a group is applied. */
  void prepare() {
    if (state.isServing() && behind.getAndSet(false)) {
      catchUp();
    }
    if (!state.isServing() || (!isFenced && outside.isLogFree())) {
      recover();
    }
  }

  /**
   * Publishes the commits that have come from outside, and tells whether there were any. If they
   * cannot be followed one by one, it leaves the volume recovering.
   */
  boolean catchUp() {
    LogRow known = state.tip();
    Optional<OutsideCommits.Commits> commits = lease.patiently(() -> outside.since(known));
    if (commits.isEmpty()) {
      state.requestRecovery();
      return true;
    }
    boolean moved = commits.get().last().position() > known.position();
    if (moved) {
      lease.patiently(log::settings).ifPresent(state::setSettings);
      ChangeSet changes = commits.get().changes();
      acknowledgements.recall(visiblyChanged(changes), known);
      state.publish(changes, Map.of(), commits.get().last());
      holds.noteOrphans(
          changes.inodes().values().stream()
              .flatMap(edit -> Stream.ofNullable(edit.after()))
              .filter(inode -> inode.attributes().links() == 0)
              .map(Inode::number)
              .toList());
    }
    acknowledgements.advance(state.tip());
    return moved;
  }

  /**
   * Fences the volume afresh and starts a new epoch. The fence takes the log's next position, so an
   * uncertain commit is either in the log by then, and flushed, or never will be.
   *
   * @return whether the uncertain commit took place, in which case its changes are finished
   */
  boolean recover() {
    state.requestRecovery();

    lease.awaitValid();
    int breaks = lease.breaks();
    LogRow last = fence();
    journal.adopt(lease.patiently(journal::storedLength));
    lease.patiently(log::settings).ifPresent(state::setSettings);
    Optional<Uncertain> committed =
        Optional.ofNullable(uncertain).filter(commit -> isInLog(commit.row()));
    committed.ifPresent(
        commit ->
            state.publish(commit.draft().changes(), commit.draft().dirtyFiles(), commit.row()));
    uncertain = null;
    state.setFlushed(isFenced); // The fence waits for the disk.
    acknowledgements.recallAll(state.tip(), last, isFenced);
    state.restart(last, breaks, rowsUnderBuffer());
    answered.beginEpoch(last);
    holds.forgetSearch();
    acknowledgements.advance(state.tip());
    committed.ifPresent(commit -> commit.changes().forEach(Pending::finish));
    return committed.isPresent();
  }

  /**
   * Fences the volume if it can, and returns the log's last row. It waits if the server that the
   * volume came from may still answer from its caches.
   */
  private LogRow fence() {
    while (true) {
      Optional<LogRow> fence =
          state.isGone() ? Optional.empty() : lease.patiently(this::fenceOrReadEnd);
      if (fence.isEmpty()) {
        state.markGone();
        acknowledgements.abandon();
        throw new FsException(FsError.STALE);
      }
      Optional<Long> arrival = lease.patiently(log::arrival);
      if (arrival.isEmpty()) {
        return fence.get();
      }
      lease.pause(Lease.SAFELY_OVER);
      if (lease.patiently(() -> log.settleArrival(server, arrival.get()))) {
        return fence.get();
      }
    }
  }

  private Optional<LogRow> fenceOrReadEnd() {
    isFenced = false;
    try {
      Optional<LogRow> fence = log.fence(server, lease.token());
      isFenced = true;
      return fence;
    } catch (DatabaseException e) {
      // Only a fence can decide an uncertain commit.
      if (e.kind() != DatabaseException.Kind.LOCKED || uncertain != null) {
        throw e;
      }
      return Optional.of(outside.endOfLog(server).orElseThrow(() -> e));
    }
  }

  /** Returns the stored rows of the files whose buffered writes can be kept. */
  private Map<Long, Inode> rowsUnderBuffer() {
    Map<Long, Inode> rows = new HashMap<>();
    if (state.tip().position() > 0 && !isInLog(state.tip())) {
      LOG.warn("The database has lost commits, so buffered writes are dropped and sent again.");
      return rows;
    }
    for (long number : buffer.files()) {
      lease.patiently(() -> tables.inode(number)).value().forEach(row -> rows.put(number, row));
    }
    return rows;
  }

  /** Leaves out the files whose rows were only tidied, as by compaction. */
  private Set<Long> visiblyChanged(ChangeSet changes) {
    VolumeCaches caches = state.epoch().caches();
    return Maps.filterValues(
            changes.inodes(),
            edit -> {
              Inode after = edit.after();
              Inode before = after == null ? null : caches.inode(after.number());
              return after == null
                  || before == null
                  || before.attributes().change() != after.attributes().change();
            })
        .keySet();
  }

  private boolean isInLog(LogRow row) {
    return lease.patiently(() -> log.contains(row));
  }
}
