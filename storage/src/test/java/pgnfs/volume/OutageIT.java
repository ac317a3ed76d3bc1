package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.Catalog;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestStorage;

@Timeout(120)
class OutageIT {
  /** What the statement of a commit is known by. */
  private static final String COMMIT = TestCluster.isUsed() ? "commit_changes" : "append_journal";

  private Relay relay;
  private TestStorage storage;
  private AsRoot root;

  @BeforeEach
  void start() throws IOException {
    TestDatabase database = TestDatabase.create();
    relay = new Relay(database::port);
    storage = TestStorage.start(database, database.addressThrough(relay), settings -> settings);
    root = new AsRoot(storage.data());
  }

  @AfterEach
  void close() {
    // Dropping the database would wait a minute for any login that the relay has silenced.
    storage.active().abandon();
    relay.close();
    storage.close();
  }

  @Test
  void commitWhoseReplyWasLostIsNotAppliedTwice() {
    relay.loseReplyTo(COMMIT);

    InodeId file = root.create("file");

    assertThat(relay.losses()).isEqualTo(1);
    assertThat(root.names()).containsExactly("file");
    assertThat(root.fs().attributes(file).links()).isEqualTo(1);
  }

  @Test
  void commitThatNeverArrivedIsAppliedAgain() {
    relay.loseRequest(COMMIT);

    root.create("file");

    assertThat(relay.losses()).isEqualTo(1);
    try (var tables = new Tables(storage.database())) {
      assertThat(tables.number("SELECT count(*) FROM log WHERE origin = 'r'"))
          .as("the creation, the start and one recovery")
          .isEqualTo(3);
    }
    storage.restart();
    assertThat(new AsRoot(storage.data()).names()).containsExactly("file");
  }

  @Test
  void callsWaitThroughAnOutageAndBufferedWritesSurviveIt() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE);
    relay.goDown();

    var created = Eventually.inThread(() -> root.create("later"));
    Eventually.await("it has tried again", () -> relay.refusals() > 8);
    assertThat(created).isNotDone();
    relay.comeUp();

    created.join();
    assertThat(root.names()).containsExactlyInAnyOrder("file", "later");
    assertThat(root.read(file, 0)).isEqualTo(Bytes.utf8("text"));
  }

  @Test
  void commitOnAConnectionThatFellSilentIsBrokenOffAndAppliedAgain() {
    root.create("first");
    relay.goSilent();

    root.create("second");

    assertThat(root.names()).containsExactlyInAnyOrder("first", "second");
  }

  @Test
  void oneSilentConnectionIsBrokenOffThoughTheOthersWork() {
    relay.fallSilentAt(COMMIT);
    root.create("file");
    assertThat(relay.losses()).isOne();
    assertThat(root.names()).containsExactly("file");
  }

  @Test
  void commitThatLacksItsLastMessageDoesNotHoldUpASuccessor() throws InterruptedException {
    relay.loseEndOf(COMMIT);
    var late = Eventually.inThread(() -> root.create("late"));
    // A worker of Citus does not wait for that message: it commits.
    boolean commits = TestCluster.isUsed();
    String arrived =
        commits
            ? "SELECT count(*) FROM entry"
            : "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL AND wait_event = 'ClientRead'";
    try (var tables = new Tables(storage.database())) {
      Eventually.await("it has the log", () -> tables.number(arrived) > 0);
    }
    storage.active().abandon();
    try (var database = Database.open(storage.database().address(), 2);
        var successor = ActiveStorage.await(database, TestStorage.DEFAULTS, holder -> {})) {
      var next = new AsRoot(successor.volumes().list().get(0));
      next.create("file");
      assertThat(next.names())
          .containsExactlyInAnyOrderElementsOf(commits ? List.of("late", "file") : List.of("file"));
    }
    assertThat(late).isNotCompleted();
  }

  @Test
  void callsWaitWhileTheDatabaseIsReadOnly() {
    String role = storage.database().name();
    TestDatabase.administer("ALTER ROLE " + role + " SET default_transaction_read_only = on");
    relay.cut();
    Eventually.await("it is not serving", () -> !storage.active().isServing());
    var created = Eventually.inThread(() -> root.create("file"));
    try (var database = Database.open(storage.database().address(), 2)) {
      assertThatThrownBy(new Catalog(database, InstantSource.system())::requireWritable)
          .hasMessageContaining("is read-only");
    }
    assertThat(created).isNotDone();
    TestDatabase.administer("ALTER ROLE " + role + " RESET default_transaction_read_only");
    created.join();
    assertThat(root.names()).containsExactly("file");
  }

  @Test
  void poolThatCannotLogInIsNoticedThoughTheLeaseGoesOn() {
    String role = storage.database().name();
    TestDatabase.administer("ALTER ROLE " + role + " NOLOGIN");
    Eventually.await(
        "it is not serving",
        () -> {
          storage.pool().discardConnections(); // Each time, as a login may have been under way.
          return !storage.active().isServing();
        });

    TestDatabase.administer("ALTER ROLE " + role + " LOGIN");
    Eventually.await("it is serving", () -> storage.active().isServing());
    root.create("file");
  }

  @Test
  void servingTimeStandsStillInAnOutageAndDoesNotCatchUp() {
    Ticker time = storage.active().servingTime();
    relay.goDown();
    Eventually.await("time stops", () -> isStill(time));
    long stopped = time.read();

    int later = relay.refusals();
    Eventually.await("it has tried again", () -> relay.refusals() > later + 8);
    assertThat(time.read()).isEqualTo(stopped);
    long back = System.nanoTime();
    relay.comeUp();

    Eventually.await("time goes on", () -> time.read() > stopped);
    assertThat(time.read() - stopped).isLessThanOrEqualTo(System.nanoTime() - back);
  }

  private static boolean isStill(Ticker time) {
    long before = time.read();
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
    return time.read() == before;
  }

  @Test
  void lostCommitsEmptyTheCachesAndChangeTheVerifier() {
    InodeId file = root.create("file");
    root.chmod(file, 0600);
    long verifier = root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE).verifier();
    relay.goDown();
    try (var tables = new Tables(storage.database())) {
      tables
          .applied()
          .run(
              """
          DELETE FROM journal_checkpoint;
          DELETE FROM log WHERE position = (SELECT max(position) FROM log);
          UPDATE inode SET mode = 420 WHERE type = 'f'""");
    }
    relay.comeUp();

    Eventually.await("the loss is seen", () -> root.fs().attributes(file).mode() == 420);
    assertThat(root.fs().commit(file).verifier()).isNotEqualTo(verifier);
  }

  @Test
  void processThatIsCutOffStopsAnsweringBeforeItsSuccessorStarts() throws InterruptedException {
    InodeId file = root.create("file");
    FileSystem cached = storage.volumes().nonBlocking().find(root.fs().id()).orElseThrow();
    relay.goDown();

    try (var database = Database.open(storage.database().address(), 2);
        var successor = ActiveStorage.await(database, TestStorage.DEFAULTS, holder -> {})) {
      assertThatThrownBy(() -> cached.attributes(file)).isInstanceOf(WouldBlock.class);
      var late = Eventually.inThread(() -> root.create("late"));
      relay.comeUp();

      assertThatThrownBy(late::join).hasCauseInstanceOf(Unavailable.class);
      storage.active().replaced().join();
      assertThat(new AsRoot(successor.volumes().list().get(0)).names()).containsExactly("file");
    }
  }
}
