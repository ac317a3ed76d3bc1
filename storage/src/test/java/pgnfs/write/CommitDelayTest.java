package pgnfs.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class CommitDelayTest {
  private static final long NEAR = Duration.ofNanos(400_000).toNanos();
  private static final long FAR = Duration.ofMillis(3).toNanos();

  private final CommitDelay commitDelay = new CommitDelay();

  @Test
  void twoClientsShareACommit() {
    assertThat(commitDelay.after(1, NEAR, 2, 0)).isEqualTo(new CommitDelay.Plan(2, NEAR / 2));
  }

  @Test
  void manyClientsTakeTurnsAtANearDatabaseHoweverLongTheirGroupsTake() {
    commitDelay.after(1, NEAR, 1, 0);
    for (int i = 0; i < 1000; i++) {
      assertThat(commitDelay.after(16, FAR, 16, 0)).isEqualTo(CommitDelay.Plan.NONE);
    }
  }

  @Test
  void manyClientsShareACommitOnceTheDatabaseHasMovedAway() {
    commitDelay.after(1, NEAR, 1, 0);
    for (int i = 0; i < 100; i++) {
      commitDelay.after(1, FAR, 1, 0);
    }
    assertThat(commitDelay.after(8, FAR, 16, 0).size()).isEqualTo(16);
  }
}
