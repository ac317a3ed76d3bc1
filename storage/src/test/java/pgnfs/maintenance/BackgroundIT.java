package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.ManualClock;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** A server maintains its volumes with no command given. */
@Timeout(120)
class BackgroundIT {
  private static final int MIB = 1 << 20;

  private final ManualClock clock = new ManualClock();
  private final MeterRegistry meters = new SimpleMeterRegistry();

  @AutoClose
  private final TestStorage storage =
      TestStorage.start(settings -> settings.withClock(clock).withMeters(meters));

  private final Tables tables = storage.connect();

  private static void fill(FileSystem fs, int mebibytes) {
    var root = new AsRoot(fs);
    InodeId file = root.create("file");
    for (int i = 0; i < mebibytes; i++) {
      root.write(file, (long) i * MIB, AsRoot.noise(i, MIB), Stability.STABLE);
    }
  }

  private void awaitPass(Task task) {
    Eventually.await(
        task + " has run",
        () ->
            meters.get("pgnfs.maintenance.duration").tag("task", task.label()).timer().count() > 0);
  }

  @Test
  void largeWritesWaitWhileASweepHasABacklog() {
    TestCluster.skipOnCitus("the lock that stalls the sweep would be a worker's");
    FileSystem data = storage.data();
    fill(data, 80);
    tables.run(
        """
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(5, 5); RETURN OLD; END';
        DO $$ BEGIN EXECUTE format(
          'CREATE TRIGGER stall BEFORE DELETE ON blob FOR EACH ROW WHEN (OLD.id = %s) EXECUTE FUNCTION stall()',
          (SELECT max(id) FROM blob)); END $$;
        SELECT pg_advisory_lock(5, 5)""");
    data.remove(Caller.ROOT, data.root(), Name.of("file"), Removal.ANY);
    Eventually.await("a part is freed", () -> tables.number("SELECT count(*) FROM blob") < 80);

    var root = new AsRoot(data);
    InodeId file = root.create("other");
    var wasHeld = new AtomicBoolean();
    var writer =
        new Thread(
            () -> {
              while (!wasHeld.get()) {
                root.write(file, 0, AsRoot.noise(0, MIB), Stability.STABLE);
              }
            });
    writer.start();

    try {
      Eventually.await("the writer is held", () -> isHeld(writer));
    } finally {
      wasHeld.set(true);
      tables.run("SELECT pg_advisory_unlock(5, 5)");
    }
    Eventually.await("the writer ends", () -> !writer.isAlive());
    Eventually.await("all is freed", () -> tables.number("SELECT count(*) FROM blob") == 1);
  }

  private static boolean isHeld(Thread thread) {
    return thread.getState() == Thread.State.TIMED_WAITING
        && Stream.of(thread.getStackTrace())
            .anyMatch(frame -> frame.getClassName().equals(WriteThrottle.class.getName()));
  }

  @Test
  void deletedFileSnapshotAndVolumeAreFreedAndVacuumed() {
    FileSystem data = storage.data();
    fill(data, 30);
    fill(storage.createVolume("other"), 2);
    storage.admin("data").create("kept");
    data.remove(Caller.ROOT, data.root(), Name.of("file"), Removal.ANY);
    Eventually.await(
        "the snapshot's share shows",
        () -> storage.catalog().list().get(0).space().held() == 30 * MIB);
    storage.admin("data").delete("kept");
    storage.catalog().delete(new VolumeName("other"));

    Eventually.await(
        "all is freed",
        () ->
            tables
                .text("SELECT (SELECT count(*) FROM blob) || ' ' || count(*) FROM volume")
                .equals("0 1"));
    awaitPass(Task.VACUUM);
    Eventually.await(
        "it is counted",
        () ->
            meters.get("pgnfs.maintenance.freed").tag("task", "sweep").counter().count()
                == 30 * MIB);
    assertThat(
            tables.total(
                "SELECT sum(pg_stat_get_vacuum_count(reltoastrelid)) FROM pg_class WHERE relname ~ '^blob(_\\d+)?$'"))
        .isPositive();
  }

  @Test
  void allTablesAreVacuumedAndAnalyzedOnceADay() {
    clock.advance(Duration.ofHours(25));

    awaitPass(Task.VACUUM_ALL);
    // On a worker of Citus a table's rows are all in its shards, whose names end in a number.
    String counted =
        "SELECT count(*) FROM pg_stat_user_tables WHERE least(vacuum_count, analyze_count) = 1";
    assertThat(tables.number(counted))
        .isEqualTo(
            tables.number("SELECT count(*) FROM pg_stat_user_tables WHERE relname <> 'reserve'"));
    assertThat(
            tables.total(
                "SELECT count(*) FROM pg_stat_user_tables WHERE relname ~ '_\\d+$' AND least(vacuum_count, analyze_count) = 0"))
        .isZero();
  }

  @Test
  void sweepGoesOnFromWhereAnEarlierProcessStopped() {
    fill(storage.data(), 2);
    storage.active().close();
    tables.run(
        """
        DELETE FROM upkeep;
        INSERT INTO upkeep (volume_id, task, progress) SELECT pool_id, 'sweep', ARRAY[min(id), 1, 7, 0, 0, 0] FROM blob GROUP BY 1""");
    storage.restart();

    Eventually.await("it has finished", () -> storage.catalog().list().get(0).space().stored() > 0);
    assertThat(storage.catalog().list().get(0).space().stored()).isEqualTo(7 + MIB);
  }

  @Test
  void metersFollowTheVolumeAcrossARestart() {
    fill(storage.data(), 1);
    assertThat(meters.get("pgnfs.volume.written").tag("volume", "data").functionCounter().count())
        .isEqualTo(MIB);
    storage.restart();
    new AsRoot(storage.data()).create("second");

    assertThat(meters.get("pgnfs.volume.files").tag("volume", "data").gauge().value()).isEqualTo(3);
    assertThat(meters.get("pgnfs.commit.group.size").summary().count()).isEqualTo(3);
  }

  @Test
  void inodeUpdatesAreHot() {
    var root = new AsRoot(storage.data());
    InodeId file = root.create("file");
    IntStream.range(0, 20)
        .forEach(
            mode -> {
              tables.applied();
              root.chmod(file, mode);
            });

    Eventually.await(
        "the counts show it",
        () ->
            tables.total(
                    "SELECT sum(n_tup_hot_upd) FROM pg_stat_user_tables WHERE relname ~ '^inode(_\\d+)?$'")
                >= 20);
  }
}
