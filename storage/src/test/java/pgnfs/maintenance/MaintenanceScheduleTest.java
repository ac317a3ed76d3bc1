package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.Space;
import pgnfs.testing.ManualTicker;

class MaintenanceScheduleTest {
  private final ManualTicker ticker = new ManualTicker();
  private final MaintenanceSchedule schedule = new MaintenanceSchedule(ticker, () -> false);
  private boolean hasTurn = true;

  private boolean isDueAfter(Duration time, Task task, long position, long turnover) {
    ticker.advance(time);
    var signs =
        new Signs(
            new VolumeId(1),
            new VolumeName("data"),
            Compression.AUTO,
            new Space(0, 0, 0),
            position,
            0,
            0,
            List.of(),
            false,
            false,
            false,
            false,
            false);
    return schedule.isDue(task, signs, turnover, hasTurn);
  }

  private long run(Task task, long position, long visited) {
    long earlier = schedule.settled();
    schedule.started(task);
    schedule.ended(task, position, 0, new Pass.Outcome(0, 0, visited, null), false);
    return earlier;
  }

  @Test
  void volumeWaitsForItsTurnUnlessClientsWriteToIt() {
    hasTurn = false;

    assertThat(isDueAfter(Duration.ofHours(1), Task.SWEEP, 5, 0)).isFalse();
    assertThat(isDueAfter(Duration.ZERO, Task.MERGE, 5, 0)).isFalse();
    assertThat(isDueAfter(Duration.ZERO, Task.SWEEP, 6, 1)).isTrue();
  }

  @Test
  void largeVolumeIsSweptSeldomUnlessMuchMayBeGarbage() {
    run(Task.SWEEP, 5, 1_000_000);

    assertThat(isDueAfter(Duration.ofMinutes(1), Task.SWEEP, 6, 1000)).isFalse();
    assertThat(isDueAfter(Duration.ZERO, Task.SWEEP, 6, 1 << 30)).isTrue();
    assertThat(isDueAfter(Duration.ofMinutes(4), Task.SWEEP, 6, 1000)).isTrue();
  }

  @Test
  void idleVolumeIsSweptOnlyNowAndThen() {
    run(Task.SWEEP, 5, 10);

    assertThat(isDueAfter(Duration.ofMinutes(10), Task.SWEEP, 5, 0)).isFalse();
    assertThat(isDueAfter(Duration.ofMinutes(10), Task.SWEEP, 5, 0)).isTrue();
  }

  @Test
  void mergingTakesWhatHasLainForAWholeRestAndThenStops() {
    assertThat(run(Task.MERGE, 5, 0)).isZero();
    assertThat(isDueAfter(Duration.ofSeconds(59), Task.MERGE, 5, 0)).isFalse();
    assertThat(isDueAfter(Duration.ofSeconds(1), Task.MERGE, 5, 0)).isTrue();

    assertThat(run(Task.MERGE, 5, 0)).isEqualTo(5);
    assertThat(isDueAfter(Duration.ofHours(1), Task.MERGE, 5, 0)).isFalse();
  }
}
