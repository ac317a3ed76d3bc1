package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.testing.AsRoot.assertRefused;

import com.google.common.collect.Iterables;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.db.DatabaseException;
import pgnfs.engine.OwnedVolumes;
import pgnfs.engine.Volume;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.posix.Writes;
import pgnfs.store.VolumeLog;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** What races the move of a volume to another server. That server has a name, but no process. */
@Timeout(120)
class MovingVolumeTest {
  @AutoClose
  private final TestStorage storage =
      TestStorage.start(settings -> settings.withMaintenance(MaintenanceSettings.OFF));

  private final Tables tables = storage.connect();
  private final AsRoot root = new AsRoot(storage.data());
  private final InodeId file = root.create("file");
  private final VolumeLog log =
      new VolumeLog(storage.pool(), root.fs().id(), InstantSource.system());

  @BeforeEach
  void nameAnotherServer() {
    tables.run("INSERT INTO server (name) VALUES ('other')");
  }

  @Test
  void commitThatComesDuringAMoveIsNotAcknowledged() {
    var gate = new CommitGate(tables);
    CompletableFuture<?> move = gate.stall(() -> moveTo("other"));
    assertThat(root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE).stability())
        .isEqualTo(Stability.UNSTABLE);
    CompletableFuture<Written> commit = gate.queue(() -> root.fs().commit(file));
    gate.open();
    move.join();

    assertThatThrownBy(commit::join)
        .cause()
        .isInstanceOfSatisfying(
            FsException.class, e -> assertThat(e.error()).isEqualTo(FsError.STALE));
    assertThat(tables.number("SELECT count(*) FROM extent")).isZero();
  }

  /**
   * A commit first asks, beside the writer, whether the file has buffered writes. Nothing can stall
   * that look from outside, so the test makes it itself, with the move in its midst.
   */
  @Test
  void commitDoesNotTakeTheBufferThatAMoveDroppedForAFlushedOne() {
    Volume volume = Iterables.getOnlyElement(((OwnedVolumes) storage.volumes()).all());
    root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE);
    assertRefused(
        FsError.STALE,
        () ->
            volume.views.live(
                rows -> {
                  moveTo("other");
                  assertThat(storage.volumes().list()).isEmpty();
                  Eventually.await("it finds that it is gone", volume.state::isGone);
                  assertThat(volume.state.dirty(file.number())).isNull();
                  return Writes.withoutBufferedWrites(rows, file);
                }));
  }

  @Test
  void fenceThatComesDuringAMoveGivesUpAndThenFindsTheVolumeGone() {
    long token = tables.number("SELECT token FROM server WHERE name = 'default'");
    var gate = new CommitGate(tables);
    CompletableFuture<?> move = gate.stall(() -> moveTo("other"));
    assertThatThrownBy(() -> log.fence("default", token))
        .isInstanceOfSatisfying(
            DatabaseException.class,
            e -> assertThat(e.kind()).isEqualTo(DatabaseException.Kind.LOCKED));
    gate.open();
    move.join();

    assertThat(log.fence("default", token)).isEmpty();
    assertThat(log.arrival()).contains(tables.number("SELECT max(position) FROM log"));
  }

  @Test
  void moveThatComesDuringAFenceFollowsItInTheLog() {
    long token = tables.number("SELECT token FROM server WHERE name = 'default'");
    var gate = new CommitGate(tables);
    var fence = gate.stall(() -> log.fence("default", token));
    CompletableFuture<?> move = Eventually.inThread(() -> moveTo("other"));
    Eventually.await("the move waits", () -> isWaiting("move_volume"));
    gate.open();
    move.join();

    assertThat(log.arrival().orElseThrow()).isGreaterThan(fence.join().orElseThrow().position());
  }

  /** Each move has a former server whose caches must be waited out. */
  @Test
  void waitingOutOneMoveDoesNotSettleALaterOne() {
    tables.run("INSERT INTO server (name) VALUES ('third')");
    moveTo("other");
    long first = log.arrival().orElseThrow();
    moveTo("third");
    assertThat(log.settleArrival("other", log.arrival().orElseThrow())).isFalse();
    moveTo("other");
    assertThat(log.settleArrival("other", first)).isFalse();

    assertThat(log.settleArrival("other", log.arrival().orElseThrow())).isTrue();
    assertThat(log.arrival()).isEmpty();
  }

  private String moveTo(String server) {
    storage.admin("data").set(Changes.server(server));
    return server;
  }

  private boolean isWaiting(String function) {
    String query =
        """
        SELECT count(*)
          FROM pg_stat_activity
         WHERE datname = current_database() AND wait_event_type = 'Lock' AND strpos(query, '%s') > 0""";
    return tables.number(query.formatted(function)) > 0;
  }
}
