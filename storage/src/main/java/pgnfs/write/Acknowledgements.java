package pgnfs.write;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.leader.Lease;
import pgnfs.store.LogRow;
import pgnfs.store.OutsideCommits;

/**
 * Tells {@code pgnfs.sync} how far NFS shows what others have committed. A commit does not count as
 * shown until the delegations of the files that it changed are back. Only the writer changes this.
 */
public final class Acknowledgements {
  private static final Logger LOG = LoggerFactory.getLogger(Acknowledgements.class);

  /** The recalls that the commits after a row of the log have caused. */
  private record Recalls(LogRow before, CompletableFuture<Void> returned) {}

  private final Lease lease;
  private final OutsideCommits outside;
  private final Delegations delegations;
  private final Runnable catchUpSoon;
  private final Deque<Recalls> awaited = new ArrayDeque<>();
  private volatile long acknowledged;

  public Acknowledgements(
      Lease lease, OutsideCommits outside, Delegations delegations, Runnable catchUpSoon) {
    this.lease = lease;
    this.outside = outside;
    this.delegations = delegations;
    this.catchUpSoon = catchUpSoon;
  }

  long position() {
    return acknowledged;
  }

  /** Recalls the delegations of the files that the commits after a row have changed. */
  @SuppressWarnings("FutureReturnValueIgnored") // Neither a return nor the request can fail.
  void recall(Set<Long> changed, LogRow before) {
    CompletableFuture<Void> returned = delegations.overtake(changed);
    if (!returned.isDone()) {
      awaited.add(new Recalls(before, returned));
      returned.thenRun(catchUpSoon);
    }
  }

  /**
   * Recalls all delegations before a new epoch, as the database may have lost commits. Only those
   * of files that others are known to have changed hold anything back.
   *
   * @param last the log's last row
   * @param isFence whether that row is this process's fence
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Only some of the returns are awaited.
  void recallAll(LogRow before, LogRow last, boolean isFence) {
    delegations.dropInheritedAbove(last.ids().inode());
    Set<Long> delegated = delegations.delegatedFiles();
    if (!delegated.isEmpty()) {
      delegations.overtake(delegated);
      long upTo = last.position() - (isFence ? 1 : 0);
      Set<Long> changed = new HashSet<>(delegated);
      lease.patiently(() -> outside.unacknowledgedFiles(upTo)).ifPresent(changed::retainAll);
      recall(changed, before);
    }
  }

  /** Acknowledges as much of the log as may be, given the last row that is published. */
  void advance(LogRow tip) {
    awaited.removeIf(recalls -> recalls.returned().isDone());
    LogRow shown = awaited.isEmpty() ? tip : awaited.element().before();
    try {
      if (shown.outside() != acknowledged) {
        outside.acknowledge(shown);
        acknowledged = shown.outside();
      }
    } catch (DatabaseException e) {
      LOG.debug("The chores will acknowledge the position later.", e);
    }
  }

  /** Recalls all delegations of a volume that has been deleted, or has moved to another server. */
  @SuppressWarnings("FutureReturnValueIgnored") // There is nothing left to acknowledge.
  void abandon() {
    delegations.overtake(delegations.delegatedFiles());
  }
}
