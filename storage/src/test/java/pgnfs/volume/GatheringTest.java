package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class GatheringTest {
  private static final long NEAR = Duration.ofNanos(400_000).toNanos();
  private static final long FAR = Duration.ofMillis(3).toNanos();

  private final Gathering gathering = new Gathering();

  @Test
  void twoClientsShareACommit() {
    assertThat(gathering.after(1, NEAR, 2, 0)).isEqualTo(new Gathering.Plan(2, NEAR / 2));
  }

  @Test
  void manyClientsTakeTurnsAtANearDatabaseHoweverLongTheirGroupsTake() {
    gathering.after(1, NEAR, 1, 0);
    for (int i = 0; i < 1000; i++) {
      assertThat(gathering.after(16, FAR, 16, 0)).isEqualTo(Gathering.Plan.NONE);
    }
  }

  @Test
  void manyClientsShareACommitOnceTheDatabaseHasMovedAway() {
    gathering.after(1, NEAR, 1, 0);
    for (int i = 0; i < 100; i++) {
      gathering.after(1, FAR, 1, 0);
    }
    assertThat(gathering.after(8, FAR, 16, 0).size()).isEqualTo(16);
  }
}
