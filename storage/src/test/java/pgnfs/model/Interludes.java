package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Nanos;
import pgnfs.maintenance.Cleanup;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/**
 * What happens between calls of the file system: SQL, snapshots, restores, settings and
 * maintenance.
 */
final class Interludes implements AutoCloseable {
  private final Judge judge;
  private final Steps steps;
  private final Dice dice;
  private final Tally tally;
  private final boolean hasWindow;
  private final Tables sql;
  private final VolumeAdmin admin;
  private final SqlTransactions transactions;
  private final Pasts pasts;
  private final ForkedTrees forks;
  private final HistoryReads history;

  Interludes(Judge judge, Steps steps, Random random, Tally tally, boolean hasWindow) {
    this.judge = judge;
    this.steps = steps;
    this.tally = tally;
    this.hasWindow = hasWindow;
    dice = new Dice(random, judge.tree());
    sql = new Tables(judge.storage().database());
    admin = judge.storage().admin("data");
    pasts = new Pasts(judge, sql, dice);
    transactions = new SqlTransactions(judge, sql, dice, tally, pasts.snapshots());
    forks = new ForkedTrees(judge, sql, dice, tally);
    history = new HistoryReads(judge, dice, tally);
    if (hasWindow) {
      admin.set(Changes.retention(Pasts.WINDOW, null));
    }
  }

  void runOne() {
    int draw = dice.below(27);
    if (draw < 4) {
      maintain();
      return;
    }
    // When a buffered write is flushed is storage's choice, and SQL and snapshots see only that.
    steps.commitAll().forEach(step -> judge.check(step, false));
    sql.run("SET model.now = " + Nanos.of(judge.clock().tick()));
    if (draw < 8) {
      pasts.takeSnapshot();
    } else if (draw < 9) {
      restore(pasts::restore, "restore");
    } else if (draw < 12) {
      restore(pasts::restorePath, "restore of a path");
    } else if (draw < 14) {
      forks.fork(hasWindow ? pasts.points() : pasts.snapshots());
    } else if (draw < 16) {
      history.verify(pasts.snapshots());
    } else if (draw < 18) {
      admin.set(
          Changes.policy(null, null, dice.oneOf(List.of(Compression.values())), dice.percent(40)));
      pasts.noteInstant();
    } else {
      transactions.run();
      awaitDeletions();
    }
  }

  /** Verifies the snapshots, and that once they have gone nothing is left but what files use. */
  void finish() {
    maintain();
    pasts.verifyAndDeleteAll();
    admin.set(Changes.retention(Duration.ZERO, null));
    judge.storage().cleanup().reclaim();
    assertThat(judge.storage().problems("data")).isEmpty();
    assertThat(
            sql.number(
                """
        SELECT (SELECT count(*) FROM inode_history) + (SELECT count(*) FROM entry_history)
             + (SELECT count(*) FROM extent_history) + (SELECT count(*) FROM xattr_history)
             + (SELECT count(*) FROM blob WHERE id NOT IN (SELECT blob_id FROM extent))"""))
        .as("rows that nothing needs")
        .isZero();
    forks.finish();
    assertThat(sql.number("SELECT (SELECT count(*) FROM blob) + (SELECT count(*) FROM volume)"))
        .as("what is left of the volumes")
        .isZero();
  }

  @Override
  public void close() {
    sql.close();
  }

  private void maintain() {
    Cleanup.Volume done = judge.storage().cleanup().reclaim().get(0);
    countIf(done.mergedChunks() > 0, "maintenance merged");
    countIf(done.expiredRows() > 0, "maintenance expired");
    countIf(done.freedBytes() > 0, "maintenance freed");
    countIf(hasWindow && pasts.verifyInstant(), "instant");
  }

  private void restore(BooleanSupplier both, String kind) {
    judge.holds().releaseAll();
    awaitDeletions();
    if (both.getAsBoolean()) {
      judge.expectNewVerifier();
      awaitDeletions();
      tally.count(kind, true);
    }
  }

  /** The server deletes in the background what has no name and no hold. */
  private void awaitDeletions() {
    int files = judge.tree().nodes().size();
    Eventually.await(
        "storage has the model's " + files + " files",
        () -> judge.real().usage().usedFiles() == files);
  }

  private void countIf(boolean happened, String kind) {
    if (happened) {
      tally.count(kind, true);
    }
  }
}
