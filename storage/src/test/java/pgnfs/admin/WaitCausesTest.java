package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Daemons;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.leader.LeaderElection;
import pgnfs.leader.Lease;
import pgnfs.leader.ServerRow;
import pgnfs.testing.Eventually;
import pgnfs.testing.TestDatabase;

/** A thread's wait is followed to its own cause, and to no other. */
class WaitCausesTest {
  private final CountDownLatch end = new CountDownLatch(1);

  @AfterEach
  void endThreads() {
    end.countDown();
  }

  @Test
  void changeInTheQueueDoesNotWaitForTheRowsThatItsWriterIsParkedOn() {
    Thread writer = waitingFor(new Wait.OnRows(1, List.of(2L)));
    Wait.OnWriter queue = () -> writer;

    assertThat(WaitCauses.follow(waitingFor(queue))).isEqualTo(Wait.Kind.COMMIT);
  }

  @Test
  void statementThatIsRepeatedWaitsForWhatMadeItFail() throws InterruptedException {
    try (var created = TestDatabase.create();
        Database database = Database.open(created.address(), 1)) {
      var row = new ServerRow(database, "default");
      LeaderElection.await(row, Ticker.systemTicker(), holder -> {});
      Lease lease = Lease.start(row, database, Ticker.systemTicker());
      var failure = new AtomicReference<>(DatabaseException.Kind.DISK_FULL);
      Thread caller = Daemons.start("caller", () -> lease.patiently(() -> fail(failure.get())));

      awaitCause(caller, Wait.Kind.DISK);
      failure.set(DatabaseException.Kind.LOCKED);
      awaitCause(caller, Wait.Kind.TRANSACTION);
      failure.set(DatabaseException.Kind.DISCONNECTED);
      awaitCause(caller, Wait.Kind.DATABASE);

      end.countDown();
      caller.join();
      lease.end(/* release= */ true);
    }
  }

  private boolean fail(DatabaseException.Kind kind) {
    if (end.getCount() > 0) {
      throw new DatabaseException(kind, "staged");
    }
    return true;
  }

  private static void awaitCause(Thread thread, Wait cause) {
    Eventually.await("it waits for " + cause, () -> WaitCauses.follow(thread).equals(cause));
  }

  private Thread waitingFor(Wait wait) {
    Thread thread =
        Daemons.start(
            "waiter",
            () -> {
              WatchedThread.beginWait(wait);
              Uninterruptibles.awaitUninterruptibly(end);
            });
    Eventually.await("it waits", () -> WatchedThread.waitOf(thread) != null);
    return thread;
  }
}
