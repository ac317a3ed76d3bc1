package pgnfs.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static pgnfs.testing.AsRoot.assertRefused;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.engine.OwnedVolumes;
import pgnfs.engine.Volume;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Written;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** What SQL transactions, moves and faults may cost the calls that they do not concern. */
@Timeout(120)
class IsolationTest {
  private static final Bytes TEXT = Bytes.utf8("text");

  @AutoClose
  private final TestStorage storage =
      TestStorage.start(
          settings ->
              settings.withMaintenance(MaintenanceSettings.OFF).withWriteBufferBytes(4 << 20));

  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();
  private final Tables application = storage.connect();
  private final InodeId file = root.create("file");

  @Test
  void eightCallsOfAllVolumesWaitAndLaterWritesAreRefusedUnsent() {
    var other = new AsRoot(storage.createVolume("other"));
    InodeId otherFile = other.create("file");
    application.run(
        "BEGIN; SELECT pgnfs.append_file('data', 'file', 'x'), pgnfs.append_file('other', 'file', 'x')");
    List<CompletableFuture<Changed>> calls =
        Stream.generate(() -> Eventually.inThread(() -> root.chmod(file, 0600))).limit(12).toList();
    Eventually.await(
        "four are refused", () -> calls.stream().filter(CompletableFuture::isDone).count() == 4);

    var ninth = Eventually.inThread(() -> other.chmod(otherFile, 0600));
    Eventually.await("the other volume's is refused", ninth::isCompletedExceptionally);
    assertRefused(
        FsError.BUSY, () -> root.write(file, 0, AsRoot.noise(1, 1 << 20), Stability.STABLE));

    assertThat(tables.number("SELECT count(*) FROM upload")).isZero();
    application.run("COMMIT");
    Eventually.await("all are answered", () -> calls.stream().allMatch(CompletableFuture::isDone));
    assertThat(calls).filteredOn(call -> !call.isCompletedExceptionally()).hasSize(8);
  }

  /** Eight of them would take all the memory that their connection has for calls. */
  @Test
  void onlyOneWriteOfAMebibyteWaitsForLong() {
    application.run("BEGIN; SELECT pgnfs.append_file('data', 'file', 'x')");
    Callable<Written> write = () -> root.write(file, 0, AsRoot.noise(1, 1 << 20), Stability.STABLE);
    var calls = Stream.generate(() -> Eventually.inThread(write)).limit(4).toList();
    Eventually.await(
        "three are refused", () -> calls.stream().filter(CompletableFuture::isDone).count() == 3);

    application.run("COMMIT");

    Eventually.await("all are answered", () -> calls.stream().allMatch(CompletableFuture::isDone));
    assertThat(calls).filteredOn(call -> !call.isCompletedExceptionally()).hasSize(1);
  }

  @Test
  void fileThatCannotBeFlushedLeavesRoomInTheBufferForOtherVolumes() {
    var other = new AsRoot(storage.createVolume("other"));
    application.run("BEGIN; SELECT pgnfs.append_file('data', 'file', 'x')");
    root.write(file, 0, AsRoot.noise(1, 1 << 20), Stability.UNSTABLE);
    Volume volume =
        ((OwnedVolumes) storage.volumes())
            .all().stream()
                .filter(each -> each.id.equals(root.fs().id()))
                .findFirst()
                .orElseThrow();
    volume.flusher.flushAll();

    var beyondHalf =
        Eventually.inThread(
            () -> root.write(file, 1 << 20, AsRoot.noise(2, 1 << 20), Stability.UNSTABLE));
    Written elsewhere =
        other.write(other.create("file"), 0, AsRoot.noise(3, 1 << 20), Stability.UNSTABLE);
    Eventually.await(
        "it has been sent",
        () -> beyondHalf.isDone() || tables.number("SELECT count(*) FROM upload") >= 3);
    application.run("COMMIT");

    assertThat(elsewhere.stability()).isEqualTo(Stability.UNSTABLE);
    assertThat(beyondHalf.join().stability()).isEqualTo(Stability.STABLE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"append_file", "write_file"})
  void busySqlWritersLetAChangeToTheirFileThrough(String function) {
    var commits = new AtomicInteger();
    var isDone = new AtomicBoolean();
    Callable<Boolean> writer =
        () -> {
          try (var session = new Tables(storage.database())) {
            while (!isDone.get() && commits.get() < 200) {
              session.run(
                  "SELECT pgnfs.%s('data', 'file', 'x'), pg_sleep(0.02)".formatted(function));
              commits.incrementAndGet();
            }
            return true;
          }
        };
    var writers = Stream.generate(() -> Eventually.inThread(writer)).limit(3).toList();
    Eventually.await("they are busy", () -> commits.get() > 10);

    if (function.equals("append_file")) {
      root.write(file, 0, TEXT, Stability.STABLE);
    } else {
      InodeId top = root.fs().root();
      root.fs().rename(Caller.ROOT, top, Name.of("file"), top, Name.of("moved"));
    }

    assertThat(commits.get()).isLessThan(200);
    isDone.set(true);
    writers.forEach(CompletableFuture::join);
  }

  @Test
  void volumeWhoseLogIsHeldIsReadableAfterARestartAndItsChangesWait() {
    root.write(file, 0, TEXT, Stability.STABLE);
    storage.createVolume("other");
    application.run(
        "BEGIN; SELECT pgnfs.write_file('data', 'new', 'x'); SET CONSTRAINTS ALL IMMEDIATE");
    storage.restart();
    var held = new AsRoot(storage.data());
    var other = new AsRoot(storage.volumes().find(new VolumeName("other")).orElseThrow());

    var read = Eventually.inThread(() -> held.read(file, 0));
    Eventually.await("it is read", read::isDone);
    var created = Eventually.inThread(() -> held.create("later"));
    other.write(other.create("file"), 0, TEXT, Stability.STABLE);

    assertThat(read.join()).isEqualTo(TEXT);
    assertThat(held.names()).containsExactly("file");
    assertThat(created).isNotDone();
    long fences = fences();
    application.run("COMMIT");
    created.join();
    assertThat(held.names()).containsExactlyInAnyOrder("file", "new", "later");
    assertThat(fences()).isEqualTo(fences + 1);
  }

  @Test
  void movingAVolumeKeepsTheCachesOfTheOthers() {
    assumeFalse(TestCluster.isUsed(), "On Citus a move ends every epoch.");
    tables.run("INSERT INTO server (name) VALUES ('east')");
    storage.createVolume("other");
    long verifier = root.write(file, 0, TEXT, Stability.UNSTABLE).verifier();

    tables.run("SELECT move_volume(id, 'east', 1) FROM all_volumes() WHERE name = 'other'");
    long beat = tables.number("SELECT beat FROM server WHERE name = 'default'");
    Eventually.await(
        "the server knows",
        () -> tables.number("SELECT beat FROM server WHERE name = 'default'") > beat + 1);

    assertThat(root.fs().commit(file).verifier()).isEqualTo(verifier);
  }

  @Test
  void writerThatMustRecoverDoesNotWaitForItsOwnTurn() {
    // Unlike append_log this tells nobody, so it is the commit that finds the row.
    tables.run(
        """
        DO $$ DECLARE l log := (SELECT e FROM all_volumes(), log_end(id) e); BEGIN
          l.position := l.position + 1; l.origin := 'r'; INSERT INTO log SELECT (l).*;
        END $$""");
    var change = Eventually.inThread(() -> root.chmod(file, 0600));
    while (!change.isDone()) {
      assertThat(
              tables.number(
                  """
          SELECT count(*) FROM pg_stat_activity
           WHERE datname = current_database() AND wait_event = 'advisory' AND query ~ 'claim_volume'"""))
          .isZero();
    }
    assertThat(change.join().after().mode()).isEqualTo(0600);
  }

  @Test
  void violatedConstraintCostsOneRecovery() {
    tables.applied().run("CREATE UNIQUE INDEX ON entry (volume_id, length(name))");
    tables.run("BEGIN; SELECT begin_writing('data')"); // Commits are direct from here on.
    long fences = fences();

    assertRefused(FsError.IO, () -> root.create("same"));

    assertThat(fences()).isEqualTo(fences + 1);
  }

  private long fences() {
    return tables.number(
        "SELECT count(*) FROM log WHERE origin = 'r' AND volume_id = " + root.fs().id().value());
  }
}
