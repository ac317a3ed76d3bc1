package pgnfs.testing;

import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import pgnfs.write.LockWaits;
import pgnfs.write.Pending;

/** Stalls a commit inside the database, so that a test decides what the next group holds. */
public final class CommitGate {
  private static final Set<String> WAITS =
      Set.of(Pending.class.getName() + ".await", LockWaits.class.getName() + ".retry");

  private final Tables tables;

  public CommitGate(Tables tables) {
    this.tables = tables;
    tables.run("CREATE TABLE barrier (is_closed boolean DEFAULT true)");
    if (TestCluster.isUsed()) {
      tables.run("SELECT create_reference_table('barrier')");
    }
    tables.onEachCommit(
        "WHILE EXISTS (SELECT FROM pgnfs_store.barrier) LOOP PERFORM pg_sleep(0.005); END LOOP");
  }

  /** Closes the gate, and returns once the change's commit stands at it. */
  public <T> CompletableFuture<T> stall(Callable<T> change) {
    tables.run("INSERT INTO barrier DEFAULT VALUES");
    CompletableFuture<T> result = Eventually.inThread(change);
    String sleepers =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    Eventually.await("the commit stalls", () -> tables.total(sleepers) > 0);
    return result;
  }

  /**
   * Starts a call, and returns once it waits: for the writer, behind those queued before it, or for
   * a lock that the stalled transaction has.
   */
  public <T> CompletableFuture<T> queue(Callable<T> call) {
    var thread = new CompletableFuture<Thread>();
    CompletableFuture<T> result =
        Eventually.inThread(
            () -> {
              thread.complete(Thread.currentThread());
              return call.call();
            });
    Eventually.await("the call is queued", () -> result.isDone() || isQueued(thread.join()));
    return result;
  }

  public void open() {
    tables.run("DELETE FROM barrier");
  }

  private static boolean isQueued(Thread thread) {
    return Stream.of(thread.getStackTrace())
        .map(frame -> frame.getClassName() + "." + frame.getMethodName())
        .anyMatch(WAITS::contains);
  }
}
