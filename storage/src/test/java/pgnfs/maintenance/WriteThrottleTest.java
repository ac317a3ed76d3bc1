package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.testing.ManualTicker;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WriteThrottleTest {
  private static final int WRITE = 1 << 20;
  private static final long STEP = 4 * WRITE;

  private final ManualTicker ticker = new ManualTicker();
  private final WriteThrottle throttle = new WriteThrottle(ticker);

  @AfterEach
  void letWaitersGo() {
    throttle.release();
  }

  @Test
  void writesGetThreeQuartersOfWhatIsFreed() throws InterruptedException {
    Thread write = heldWrite();

    throttle.freed(STEP);

    write.join();
    assertThat(admittedAtOnce(10)).isEqualTo(2);
  }

  @Test
  void oneWriteTricklesThroughWhileNothingIsFreed() throws InterruptedException {
    Thread write = heldWrite();

    ticker.advance(Duration.ofSeconds(WRITE).dividedBy(WriteThrottle.TRICKLE_BYTES_PER_SECOND));

    write.join();
    assertThat(admittedAtOnce(10)).isZero();
  }

  @Test
  void releaseLetsGo() throws InterruptedException {
    Thread write = heldWrite();

    throttle.release();

    write.join();
    assertThat(admittedAtOnce(10)).isEqualTo(10);
  }

  @Test
  void stuckMaintenanceLetsGo() throws InterruptedException {
    Thread write = heldWrite();

    ticker.advance(WriteThrottle.PATIENCE);

    write.join();
    assertThat(admittedAtOnce(10)).isEqualTo(10);
  }

  @Test
  void smallWritesDoNotWait() {
    Thread write = heldWrite();

    throttle.admit(WriteThrottle.LARGE_WRITE - 1);

    assertThat(write.isAlive()).isTrue();
  }

  @Test
  void creditIsNotSavedUpWithoutEnd() {
    throttle.freed(10 * WriteThrottle.MAX_CREDIT);

    assertThat(admittedAtOnce(1000)).isEqualTo(WriteThrottle.MAX_CREDIT / WRITE + 1);
  }

  /** Uses up the credit of one step and the trickle, and returns the write after those. */
  private Thread heldWrite() {
    throttle.freed(STEP);
    assertThat(admittedAtOnce(4)).isEqualTo(4);
    Thread write = startWrite();
    assertThat(write.getState()).isNotEqualTo(Thread.State.TERMINATED);
    return write;
  }

  private long admittedAtOnce(int most) {
    return Stream.generate(this::startWrite)
        .limit(most)
        .takeWhile(write -> write.getState() == Thread.State.TERMINATED)
        .count();
  }

  /** Returns once the write has been admitted or is waiting. */
  private Thread startWrite() {
    var write = new Thread(() -> throttle.admit(WRITE));
    write.setDaemon(true);
    write.start();
    while (write.getState() != Thread.State.TERMINATED
        && write.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }
    return write;
  }
}
