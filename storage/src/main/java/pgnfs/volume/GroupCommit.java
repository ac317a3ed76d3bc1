package pgnfs.volume;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.postgres.DatabaseException;
import pgnfs.postgres.LogRow;
import pgnfs.postgres.TreeTables;
import pgnfs.postgres.VolumeLog;
import pgnfs.tree.Blob;
import pgnfs.tree.Draft;
import pgnfs.tree.DraftContext;

/**
 * Applies a group of changes to a draft, stores it in one transaction, publishes it, and answers.
 * Nobody is answered earlier, not even with a refusal, which may rest on an earlier change of the
 * group. So a group that did not commit can always be applied again. Only the writer calls this.
 */
final class GroupCommit {
  private static final Logger LOG = LoggerFactory.getLogger(GroupCommit.class);

  /** Once a draft carries this many bytes, the group's other changes go in the next. */
  private static final long MAX_DRAFT_BYTES = 8 << 20;

  /** How often a group may find the database changed under it before that counts as a fault. */
  private static final int MAX_CONFLICTS = 5;

  private final Services services;
  private final VolumeState state;
  private final TreeTables tables;
  private final VolumeLog log;
  private final Holds holds;

  /** Whether some commit has not been followed by one that waited for the disk. */
  private boolean unflushed;

  /** A commit that was sent and is not yet published, nor known to have failed. */
  private @Nullable Uncertain uncertain;

  private long nanosStoring;

  GroupCommit(Services services, VolumeState state, TreeTables tables, VolumeLog log, Holds holds) {
    this.holds = holds;
    this.services = services;
    this.state = state;
    this.tables = tables;
    this.log = log;
  }

  /** Answers or parks every change, and returns the nanoseconds that storing them took. */
  long run(List<Pending<?>> group) {
    nanosStoring = 0;
    try {
      settle(group);
    } catch (RuntimeException | Error e) {
      state.doubt(); // It may have struck between a commit and its publication.
      throw e;
    }
    holds.removalsEnded();
    return nanosStoring;
  }

  private void settle(List<Pending<?>> group) {
    List<Pending<?>> rest = group;
    int conflicts = 0;
    while (!rest.isEmpty()) {
      services.lease().awaitValid();
      if (state.isInDoubt()) {
        recover();
      }
      try {
        rest = rest.subList(attempt(rest), rest.size());
      } catch (DatabaseException e) {
        if (e.kind() == DatabaseException.Kind.NOT_SENT) {
          LOG.debug("A group is waiting for a connection.", e);
        } else if (e.kind() == DatabaseException.Kind.DISCONNECTED
            || (e.kind() == DatabaseException.Kind.OUT_OF_STEP && ++conflicts <= MAX_CONFLICTS)) {
          LOG.debug("A group will be applied again.", e);
          state.doubt();
        } else {
          isolate(rest, e);
          return;
        }
      } catch (IllegalStateException | IllegalArgumentException e) {
        if (uncertain != null) {
          throw e; // The group may be stored, so it must not be applied again.
        }
        isolate(rest, e);
        return;
      }
    }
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
      group.get(0).fail(new FsException(FsError.NO_SPACE, cause));
    } else {
      LOG.error("A change could not be stored.", cause);
      group.get(0).fail(new FsException(FsError.IO, cause));
    }
  }

  /** Commits some of the first changes, and returns how many. */
  private int attempt(List<Pending<?>> group) {
    Era era = state.era();
    var context = new DraftContext(era.ids(), era.verifier(), services.settings().clock(), holds);
    var draft = new Draft(new Reading(state, tables), context);
    int applied = 0;
    while (applied < group.size() && draft.extents().newBytes() < MAX_DRAFT_BYTES) {
      group.get(applied++).applyTo(draft);
    }
    if (!draft.inodes().isEmpty() || (draft.mustBeDurable() && unflushed)) {
      store(draft);
    } else if (draft.steps() > 0) {
      state.publish(draft, state.tip());
    }
    group.subList(0, applied).forEach(Pending::finish);
    return applied;
  }

  private void store(Draft draft) {
    boolean durable =
        draft.mustBeDurable() || services.settings().durability() == Durability.STRICT;
    LogRow next = state.tip().next(draft);
    List<Blob> blobs = draft.extents().newBlobs();
    long start = services.ticker().read();
    uncertain = new Uncertain(draft, next);
    try {
      log.commit(state.tip(), next, draft, blobs, durable);
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.DISCONNECTED) {
        uncertain = null;
      } else if (recover()) {
        return;
      }
      throw e;
    }
    nanosStoring += services.ticker().read() - start;
    unflushed = !durable;
    blobs.forEach(state.era().caches()::putBlob);
    state.publish(draft, next);
    uncertain = null;
  }

  /** A draft, and the log row that shows whether it was stored. */
  private record Uncertain(Draft draft, LogRow row) {}

  /**
   * Claims the volume afresh and starts a new era. The claim takes the log's next position, so an
   * uncertain commit is either in the log by then, and flushed, or never will be.
   *
   * @return whether the uncertain commit took place
   */
  private boolean recover() {
    state.doubt();
    Lease lease = services.lease();
    String server = services.settings().serverName();
    int connection = lease.connection();
    Optional<LogRow> claim =
        state.isGone() ? Optional.empty() : lease.patiently(() -> log.claim(server, lease.token()));
    if (claim.isEmpty()) {
      state.markGone();
      throw new FsException(FsError.STALE);
    }
    Optional<Uncertain> committed =
        Optional.ofNullable(uncertain).filter(commit -> isInLog(commit.row()));
    committed.ifPresent(commit -> state.publish(commit.draft(), commit.row()));
    uncertain = null;
    boolean intact = state.tip().position() == 0 || isInLog(state.tip());
    if (!intact) {
      LOG.warn("The database has lost commits, so buffered writes are dropped and sent again.");
    }
    state.restart(claim.get(), Era.begin(services, connection), intact);
    unflushed = false;
    return committed.isPresent();
  }

  private boolean isInLog(LogRow row) {
    return services.lease().patiently(() -> log.contains(row));
  }
}
