package pgnfs.write;

import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.leader.Lease;
import pgnfs.model.ChangeSet;
import pgnfs.model.Edit;
import pgnfs.model.Inode;
import pgnfs.posix.Draft;
import pgnfs.posix.DraftContext;
import pgnfs.read.Epoch;
import pgnfs.read.LiveSource;
import pgnfs.read.ReadAttempt;
import pgnfs.read.VolumeState;
import pgnfs.store.LogRow;
import pgnfs.store.OutsideCommits;
import pgnfs.store.TreeTables;

/**
 * Applies a group of changes to a draft, stores it in one transaction, publishes it, and answers.
 * Nobody is answered earlier, not even with a refusal, which may rest on an earlier change of the
 * group. So a group that did not commit can always be applied again. Only the writer calls this.
 */
public final class GroupCommit {
  private static final Logger LOG = LoggerFactory.getLogger(GroupCommit.class);

  /** Is told of each commit, and of each batch of the journal. */
  public interface Observer {
    void committed(int changes, long nanos);

    void applied(long nanos);
  }

  private final Lease lease;
  private final VolumeState state;
  private final TreeTables tables;
  private final Journal journal;
  private final OutsideCommits outside;
  private final LogFollower follower;
  private final Holds holds;
  private final Delegations delegations;
  private final DiskFull diskFull;
  private final Reserve reserve;
  private final Durability durability;
  private final InstantSource clock;
  private final Observer observer;

  /** Whether the present group has met SQL transactions, which then wait for each attempt. */
  private boolean isContended;

  /** Whether it has had the one recovery that a conflict with no other commit is worth. */
  private boolean hasRecovered;

  private long nanosStoring;

  public GroupCommit(
      Lease lease,
      VolumeState state,
      TreeTables tables,
      Journal journal,
      OutsideCommits outside,
      LogFollower follower,
      Holds holds,
      Delegations delegations,
      DiskFull diskFull,
      Reserve reserve,
      Durability durability,
      InstantSource clock,
      Observer observer) {
    this.lease = lease;
    this.state = state;
    this.tables = tables;
    this.journal = journal;
    this.outside = outside;
    this.follower = follower;
    this.holds = holds;
    this.delegations = delegations;
    this.diskFull = diskFull;
    this.reserve = reserve;
    this.durability = durability;
    this.clock = clock;
    this.observer = observer;
  }

  /** Finishes, fails or parks every change, and returns the nanoseconds that storing them took. */
  long run(List<Pending<?>> group) {
    nanosStoring = 0;
    isContended = false;
    hasRecovered = false;
    try {
      settle(group);
    } catch (RuntimeException | Error e) {
      state.requestRecovery(); // It may have struck between a commit and its publication.
      throw e;
    }
    holds.removalsEnded();
    delegations.changesEnded();
    return nanosStoring;
  }

  private void settle(List<Pending<?>> group) {
    for (List<Pending<?>> rest = group; !rest.isEmpty(); rest = Pending.unfinished(rest)) {
      lease.awaitValid();
      follower.prepare();
      try {
        if (isContended) {
          attemptInTurn(rest);
        } else {
          attempt(rest);
        }
      } catch (DatabaseException e) {
        LOG.debug("A group did not commit.", e);
        if (!mayGoOn(e)) {
          isolate(rest, e);
          return;
        }
      } catch (IllegalStateException | IllegalArgumentException e) {
        if (follower.isUncertain()) {
          throw e; // The group may be stored, so it must not be applied again.
        }
        isolate(rest, e);
        return;
      }
    }
  }

  /** A recovery is left until after the turn, as its fence needs the lock that the turn holds. */
  private void attemptInTurn(List<Pending<?>> group) {
    outside.inTurn(
        () -> {
          follower.catchUp();
          if (state.isServing()) {
            attempt(group);
          }
        });
  }

  /** Deals with a failed attempt, and tells whether the unfinished changes deserve another. */
  private boolean mayGoOn(DatabaseException failure) {
    DatabaseException.Kind kind = failure.kind();
    if (follower.isUncertain()) {
      if (follower.recover() || kind == DatabaseException.Kind.DISCONNECTED) {
        return true;
      }
    } else if (kind == DatabaseException.Kind.DISCONNECTED) {
      state.requestRecovery();
      return true;
    }
    boolean isConflict = kind == DatabaseException.Kind.OUT_OF_STEP;
    if (!isContended && (isConflict || kind == DatabaseException.Kind.LOCKED)) {
      isContended = true;
      return true;
    }
    return isConflict
        ? follower.catchUp() || recoverOnce()
        : kind == DatabaseException.Kind.NOT_SENT;
  }

  /**
   * A new epoch cures stale caches, ids and uploads. What fails even then is the change's fault.
   */
  private boolean recoverOnce() {
    if (hasRecovered) {
      return false;
    }
    hasRecovered = true;
    state.requestRecovery();
    return true;
  }

  /** Halves a group that failed until the change at fault is alone, so that the others commit. */
  private void isolate(List<Pending<?>> group, RuntimeException cause) {
    if (group.size() > 1) {
      settle(group.subList(0, group.size() / 2));
      settle(group.subList(group.size() / 2, group.size()));
      return;
    }
    var kind = cause instanceof DatabaseException e ? e.kind() : DatabaseException.Kind.OTHER;
    if (kind == DatabaseException.Kind.LOCKED) {
      group.get(0).park();
    } else if (kind == DatabaseException.Kind.DISK_FULL) {
      group.get(0).fail(diskFull.refusal(cause));
    } else {
      LOG.error("A change could not be stored.", cause);
      group.get(0).fail(new FsException(FsError.IO, cause));
    }
  }

  /** Commits and finishes some of the first changes. */
  private void attempt(List<Pending<?>> group) {
    Epoch epoch = state.epoch();
    var context =
        new DraftContext(
            epoch.ids(),
            epoch.verifier(),
            clock,
            holds::needs,
            delegations::admitChange,
            state.tip().feed(),
            state.room());
    var draft = new Draft(new ReadAttempt(LiveSource.forWriter(state), tables), context);
    int applied = 0;

    // On a full disk each change goes alone, so that none adds rows under cover of a removal.
    boolean isFull = !reserve.hasRoomFor(0);
    int most = isFull ? 1 : group.size();
    while (applied < most && !draft.isFull()) {
      group.get(applied++).applyTo(draft);
    }
    ChangeSet changes = draft.changes();
    if (isFull && changes.onlyAdds()) {
      reserve.requireRoom();
    }
    // In its turn, this process has the log's lock on another connection.
    if (changes.onlyAccesses() && !draft.mustBeDurable() && !isContended) {
      journal.commitAccessTimes(changes);
      state.publish(changes, draft.dirtyFiles(), state.tip());
    } else if (!changes.isEmpty() || (draft.mustBeDurable() && !state.isFlushed())) {
      store(draft, changes, group.subList(0, applied), isFull);
    } else if (draft.steps() > 0) {
      state.publish(changes, draft.dirtyFiles(), state.tip());
    }
    group.subList(0, applied).forEach(Pending::finish);
  }

  private void store(Draft draft, ChangeSet changes, List<Pending<?>> calls, boolean isFull) {
    boolean durable = draft.mustBeDurable() || durability == Durability.STRICT;
    LogRow next = state.tip().next(changes, clock.instant());
    long start = System.nanoTime();
    try {
      follower.sending(draft, next, calls);
      journal.commit(next, changes, durable, isFull);
    } catch (DatabaseException e) {
      if (!e.mayHaveTakenEffect()) {
        follower.settled();
      }
      calls.get(0).failedOn(rowsChangedBy(changes));
      throw e;
    }
    long took = System.nanoTime() - start;
    nanosStoring += took;
    observer.committed(calls.size(), took);
    state.setFlushed(durable);
    state.publish(changes, draft.dirtyFiles(), next);
    follower.settled();
    // A successor may be reading without a fence, and would not show this commit yet.
    lease.awaitValid();
  }

  private static List<Inode> rowsChangedBy(ChangeSet changes) {
    return changes.inodes().values().stream().map(Edit::before).filter(Objects::nonNull).toList();
  }
}
