package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ticker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import pgnfs.admin.Backend;
import pgnfs.base.Bytes;
import pgnfs.base.Wait;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.cli.service.TestHoldings;
import pgnfs.cli.service.TestService;
import pgnfs.observe.inspect.WaitingCall;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.StateOps;

/** A program that hangs has a cause in top, even if its client was told to try again. */
class WaitingCallsTest extends DelegationFixture {
  private static final String JUKEBOX = "10008";
  private static final int FILE_SYNC = 2;

  private final AtomicLong skippedNanos = new AtomicLong();

  @Override
  ServiceSettings settings(Duration lease, long heapBytes) {
    ServiceSettings plain = super.settings(lease, heapBytes);
    var ticker =
        new Ticker() {
          @Override
          public long read() {
            return System.nanoTime() + skippedNanos.get();
          }
        };
    var meters = new CallMeters(new SimpleMeterRegistry(), Duration.ZERO, ticker);
    return TestService.settings(
        plain.address(), "default", plain.exports(), lease, heapBytes, plain.portmap(), meters);
  }

  @Test
  void openThatIsRetriedForADelegationWaitsUntilItSucceeds() {
    Held held = delegate(StateOps.READ);
    Nfs4Client writer = client(1);

    assertThat(tryOpen(writer, FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.DELAY);
    assertThat(tryOpen(writer, FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.DELAY);

    WaitingCall call = awaitWaiting(() -> {});
    assertThat(call.operation() + " " + call.reason()).isEqualTo("OPEN the return of a delegation");
    assertThat(call.retrying()).isTrue();
    assertThat(call.seconds()).as("since the first attempt").isGreaterThan(0.9);
    held.yieldOnRecall();
    assertThat(tryOpen(writer, FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.OK);
    assertThat(TestHoldings.waiting(storage, service)).isEmpty();
  }

  @Test
  void openOfAnotherNameInTheDirectoryDoesNotHideTheOneThatWaits() {
    create("free");
    delegate(StateOps.READ);
    Nfs4Client writer = client(1);

    WaitingCall call =
        awaitWaiting(
            () -> {
              assertThat(tryOpen(writer, FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.DELAY);
              assertThat(tryOpen(writer, "free", StateOps.BOTH)).isEqualTo(Nfs4Status.OK);
            });

    assertThat(call.waitsFor().kind()).isEqualTo(Wait.Kind.DELEGATION);
  }

  @Test
  void nfs3ReadThatADenyModeKeepsOutWaitsForThat() throws IOException {
    var denying = openFile(client(1), StateOps.BOTH, StateOps.BOTH);
    try (var reader = new Nfs3Client(service.address())) {
      WaitingCall call =
          awaitWaiting(
              () ->
                  assertThatThrownBy(() -> reader.read(denying.handle(), 0, 1))
                      .hasMessage(JUKEBOX));

      assertThat(call.file().path()).isEqualTo("/" + FILE);
      assertThat(call.waitsFor().kind()).isEqualTo(Wait.Kind.DENY_MODE);
      denying.close();
      reader.read(denying.handle(), 0, 1);
      assertThat(TestHoldings.waiting(storage, service)).isEmpty();
    }
  }

  @Test
  void lockInAGracePeriodWaitsForItsEndUntilItsClientGivesUp() throws IOException {
    openFile(client(1)).lockAll();
    restart();
    var file = openFile(client(1));

    WaitingCall call = awaitWaiting(() -> assertFails(Nfs4Status.GRACE, file::lockAll));

    assertThat(call.operation() + " " + call.reason())
        .isEqualTo("LOCK the end of the grace period");
    skippedNanos.addAndGet(Duration.ofSeconds(15).toNanos());
    assertThat(service.pendingCalls()).as("in the longest pause of Linux").hasSize(1);
    skippedNanos.addAndGet(Duration.ofSeconds(15).toNanos());
    assertThat(service.pendingCalls()).isEmpty();
  }

  @Test
  void writeThatMayNotWaitForATransactionStillNamesIt() throws Exception {
    create("first", "second");
    var large = Bytes.wrap(new byte[1 << 20]); // Only one of these may wait.
    try (var patient = new Nfs3Client(service.address());
        var refused = new Nfs3Client(service.address());
        var first = begin("SELECT pgnfs.append_file(VOLUME, '/first', 'x')");
        var second = begin("SELECT pgnfs.append_file(VOLUME, '/second', 'x')")) {
      var waiting =
          Eventually.inThread(
              () -> patient.write(patient.lookup(root, "first"), 0, large, FILE_SYNC));
      assertThat(pids(awaitWaiting(() -> {}))).containsExactly(pid(first));
      Bytes file = refused.lookup(root, "second");

      Eventually.await(
          "both calls are listed",
          () -> {
            assertThatThrownBy(() -> refused.write(file, 0, large, FILE_SYNC)).hasMessage(JUKEBOX);
            return TestHoldings.waiting(storage, service).size() == 2;
          });

      assertThat(pids(TestHoldings.waiting(storage, service).get(1))).containsExactly(pid(second));
      first.run("ROLLBACK");
      waiting.join();
    }
  }

  @Test
  void writerInTheSameDirectoryIsNotBlamedInPlaceOfTheHolderOfTheLog() throws Exception {
    sql("SELECT pgnfs.write_file(VOLUME, '/elsewhere/first', 'x')");
    sync().join();
    try (var client = new Nfs3Client(service.address());
        var blocker = begin("SELECT pgnfs.write_file(VOLUME, '/elsewhere/second', 'x')");
        var bystander = begin("SELECT pgnfs.write_file(VOLUME, '/other', 'x')")) {
      blocker.run("SET CONSTRAINTS ALL IMMEDIATE");
      CompletableFuture<?> creation = Eventually.inThread(() -> client.create(root, FILE));

      assertThat(pids(awaitWaiting(() -> {}))).startsWith(pid(blocker));

      bystander.run("ROLLBACK");
      blocker.run("ROLLBACK");
      creation.join();
    }
  }

  @Test
  void callIsListedEvenIfTheDatabaseTakesNoMoreConnections() throws Exception {
    create(FILE);
    try (var client = new Nfs3Client(service.address());
        var blocker = begin("SELECT pgnfs.append_file(VOLUME, '/" + FILE + "', 'x')")) {
      CompletableFuture<?> removal = Eventually.inThread(() -> client.remove(root, FILE));
      awaitWaiting(() -> {});

      String limit = "ALTER ROLE " + storage.database().name() + " CONNECTION LIMIT ";
      TestDatabase.administer(limit + 0);
      try {
        WaitingCall call = awaitWaiting(() -> {});
        assertThat(call.operation() + " " + call.reason()).isEqualTo("REMOVE an SQL transaction");
      } finally {
        TestDatabase.administer(limit + -1);
      }
      blocker.run("ROLLBACK");
      removal.join();
    }
  }

  private Tables begin(String statement) {
    var tables = new Tables(storage.database());
    tables.run("BEGIN; " + statement.replace("VOLUME", "'" + volume + "'"));
    return tables;
  }

  private WaitingCall awaitWaiting(Runnable retry) {
    Eventually.await(
        "a call waits",
        () -> {
          retry.run();
          return !TestHoldings.waiting(storage, service).isEmpty();
        });
    List<WaitingCall> calls = TestHoldings.waiting(storage, service);
    assertThat(calls).hasSize(1);
    return calls.get(0);
  }

  private static int pid(Tables session) {
    return (int) session.number("SELECT pg_backend_pid()");
  }

  private static List<Integer> pids(WaitingCall call) {
    return call.waitsFor().blockers().stream().map(Backend::pid).toList();
  }
}
