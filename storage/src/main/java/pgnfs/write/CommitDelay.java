package pgnfs.write;

import java.time.Duration;

/**
 * Decides whether the next group waits for the clients that were just answered. For one thread at a
 * time.
 *
 * <p>If it does not, they take turns with those who are queued, and each round of all clients costs
 * two commits. But the database then works on one half while the other is answered. So waiting pays
 * only if all are back sooner than an empty commit would take: with a few clients, or a distant
 * database.
 */
final class CommitDelay {
  /** About what it takes to answer a client and to get its next call. */
  private static final long RETURN_NANOS = 100_000;

  private static final long LONGEST_WAIT_NANOS = Duration.ofMillis(2).toNanos();

  /** A commit of up to this many changes shows what an empty one would take. */
  private static final int FEW_CHANGES = 2;

  /** Wait for a queue of this size, but not beyond a time. */
  record Plan(int size, long deadline) {
    static final Plan NONE = new Plan(0, 0);
  }

  private long emptyCommitNanos;

  /**
   * Plans the next group.
   *
   * @param nanos how long the last took to store, or zero if it only changed memory
   * @param clients those that it had, and those that are queued
   */
  Plan after(int changes, long nanos, int clients, long now) {
    if (nanos == 0) {
      return Plan.NONE;
    }
    if (emptyCommitNanos == 0 || nanos < emptyCommitNanos) {
      emptyCommitNanos = nanos;
    } else if (changes <= FEW_CHANGES) {
      // It rises slowly, as one commit may have met a stall.
      emptyCommitNanos += Math.min(nanos - emptyCommitNanos, emptyCommitNanos) / 16;
    }
    return clients > FEW_CHANGES && clients * RETURN_NANOS > emptyCommitNanos
        ? Plan.NONE
        : new Plan(clients, now + Math.min(nanos / 2, LONGEST_WAIT_NANOS));
  }
}
