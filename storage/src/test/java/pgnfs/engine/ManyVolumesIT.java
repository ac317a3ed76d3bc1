package pgnfs.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.ManualClock;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** A volume that nobody uses costs next to nothing, and is looked after all the same. */
@Timeout(120)
class ManyVolumesIT {
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration SECOND = Duration.ofSeconds(1);

  private final ManualClock clock = new ManualClock();
  private final MeterRegistry meters = new SimpleMeterRegistry();

  @AutoClose
  private final TestStorage storage =
      TestStorage.start(settings -> settings.withClock(clock).withMeters(meters));

  private final Tables tables = storage.connect();

  @Test
  void idleVolumesKeepTheirSchedulesAndAreTendedOnlyInTurn() {
    createVolumes(120);
    tables.run(
        "INSERT INTO schedule SELECT id, 86400e9, 2 * 86400e9 FROM volume WHERE name <> 'data'");
    awaitSnapshots("schedule = 86400e9", 120);
    String behind = "clock_run r, log_end(r.volume_id) tip WHERE last_position < tip.position";
    Eventually.await("all have recovered", () -> count("seen") == 121 && count(behind) == 0);
    storage.admin("data").schedule(new VolumeAdmin.Schedule(SECOND, Duration.ofHours(1)));

    // Each of these snapshots shows that the server has looked at what is due.
    for (int second = 1; second <= 3; second++) {
      awaitSnapshots("schedule = 1e9", second);
      clock.advance(SECOND);
    }
    awaitSnapshots("schedule = 1e9", 4);
    assertThat(count("clock_run WHERE until > time")).isBetween(1L, 60L);
    assertThat(count("upkeep WHERE task = 'sweep'")).isLessThan(100);

    clock.advance(DAY);
    awaitSnapshots("schedule = 86400e9", 240);
    long first = tables.number("SELECT min(time) FROM snapshot");
    clock.advance(DAY.plusHours(1));
    awaitSnapshots("schedule = 86400e9 AND time = " + first, 0);
  }

  @Test
  void heldLogsDelayNoOtherVolume() {
    createVolumes(20);
    try (var holder = new Tables(storage.database())) {
      holder.run("SELECT pg_advisory_lock(id) FROM all_volumes() WHERE name <> 'data'");
      tables.run("INSERT INTO schedule SELECT id, 1e9, 3600e9 FROM volume");
      storage.restart();
      var root = new AsRoot(storage.data());
      root.write(root.create("file"), 0, Bytes.utf8("abc"), Stability.UNSTABLE);
      Eventually.await("the write is flushed", () -> count("inode WHERE size = 3") == 1);

      for (int second = 1; second <= 3; second++) {
        awaitSnapshots("true", second);
        clock.advance(SECOND);
      }
    }
    Eventually.await(
        "the others follow",
        () -> tables.number("SELECT count(DISTINCT volume_id) FROM snapshot") == 21);
  }

  @Test
  void volumeWhoseLogIsHeldAtAStartIsReadAndKeepsFewCallersWaiting() {
    TestCluster.skipOnCitus("the server's commits take no lock on the coordinator");
    createVolumes(1);
    new AsRoot(storage.data()).create("old");
    List<CompletableFuture<?>> calls = new ArrayList<>();
    try (var holder = new Tables(storage.database())) {
      holder.run(
          "BEGIN; SELECT pgnfs.write_file('data', 'new', 'x'); SET CONSTRAINTS ALL IMMEDIATE");
      storage.restart();
      var names = Eventually.inThread(() -> new AsRoot(storage.data()).names());
      Eventually.await("it is read", names::isDone);
      assertThat(names.join()).containsExactly("old");

      var root = new AsRoot(storage.data());
      for (int i = 0; i < 30; i++) {
        String name = "file" + i;
        calls.add(Eventually.inThread(() -> root.create(name)));
      }
      Eventually.await(
          "all but eight are told to come back",
          () -> calls.stream().filter(CompletableFuture::isCompletedExceptionally).count() == 22);
      new AsRoot(storage.volumes().find(new VolumeName("v1")).orElseThrow()).create("file");
    }
    Eventually.await("those eight are done", () -> count("entry") == 10);
  }

  @Test
  void successorFencesVolumesThatNoClientAsksFor() {
    createVolumes(1);
    Eventually.await("it is fenced", () -> end("v1") == 2);

    storage.restart();

    Eventually.await("it is fenced again", () -> end("v1") == 3);
  }

  @Test
  void idleVolumesTakeNoThreadsAndBeyondALimitNoMeters() {
    TestCluster.skipOnCitus("a thousand volumes take long to make there");
    int threads = Thread.activeCount();
    createVolumes(StorageMeters.METERED_IDLE_VOLUMES + 5);
    Eventually.await("all have recovered", () -> count("seen") == count("volume"));
    assertThat(Thread.activeCount()).isLessThan(threads + 50);
    assertThat(metered()).isEqualTo(StorageMeters.METERED_IDLE_VOLUMES);

    var late = new AsRoot(storage.createVolume("late"));
    late.write(late.create("file"), 0, Bytes.utf8("abc"), Stability.STABLE);

    Eventually.await("one that is used has meters", () -> used("late") == 3);
  }

  @Test
  void volumeBeyondTheLimitIsRefused() {
    tables.run(
        "INSERT INTO volume (id, name, server, created, pool_id) SELECT n, 'v' || n, 'other', 0, n FROM generate_series(1, 11998) n");
    storage.createVolume("last");

    assertThatThrownBy(() -> storage.createVolume("beyond"))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("at most 12,000 volumes");
    assertThat(count("volume")).isEqualTo(12_000);
  }

  /** Makes v1, v2 and so on, which the server is not told of. */
  private void createVolumes(int count) {
    tables.run(
        """
        DO $$ DECLARE root inode := (SELECT i FROM inode i); BEGIN
          FOR n IN 1..%d LOOP
            root.volume_id := random_bigint();
            root.generation := root.volume_id;
            PERFORM create_volume(root.volume_id, 'v' || n, 'default', 0, root);
          END LOOP;
        END $$"""
            .formatted(count));
  }

  private void awaitSnapshots(String condition, long count) {
    Eventually.await(
        count + " snapshots have " + condition,
        () -> count("snapshot WHERE " + condition) == count);
  }

  private long end(String volume) {
    return tables.number("SELECT position FROM log_end(volume_for('" + volume + "', false))");
  }

  private long count(String rows) {
    return tables.number("SELECT count(*) FROM " + rows);
  }

  private int metered() {
    return meters.find("pgnfs.volume.files").gauges().size();
  }

  private double used(String volume) {
    return meters.find("pgnfs.volume.used").tag("volume", volume).gauges().stream()
        .mapToDouble(gauge -> gauge.value())
        .sum();
  }
}
