package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class BrakeTest {
  private static final long STEP = 2 * Brake.BACKLOG_BYTES;
  private static final long UPLOAD = STEP / 4;

  private final AtomicLong nanos = new AtomicLong();
  private final Brake brake =
      new Brake(
          new Ticker() {
            @Override
            public long read() {
              return nanos.get();
            }
          });

  @Test
  void uploadsGetThreeQuartersOfWhatIsFreed() throws InterruptedException {
    Thread upload = heldUpload();

    brake.freed(STEP, true);

    upload.join();
    assertThat(admittedAtOnce(10)).isEqualTo(2);
  }

  @Test
  void oneUploadTricklesThroughWhileNothingIsFreed() throws InterruptedException {
    Thread upload = heldUpload();

    advance(Brake.TRICKLE);

    upload.join();
    assertThat(admittedAtOnce(10)).isZero();
  }

  @Test
  void endOfThePassLetsGo() throws InterruptedException {
    Thread upload = heldUpload();

    brake.freed(STEP, false);

    upload.join();
    assertThat(admittedAtOnce(10)).isEqualTo(10);
  }

  @Test
  void stuckMaintenanceLetsGo() throws InterruptedException {
    Thread upload = heldUpload();

    advance(Brake.PATIENCE);

    upload.join();
    assertThat(admittedAtOnce(10)).isEqualTo(10);
  }

  @Test
  void sparseGarbageHoldsNothingBack() {
    brake.freed(Brake.BACKLOG_BYTES - 1, true);

    assertThat(admittedAtOnce(10)).isEqualTo(10);
  }

  /** Uses up the credit of one step and the trickle, and returns the upload after those. */
  private Thread heldUpload() {
    brake.freed(STEP, true);
    assertThat(admittedAtOnce(4)).isEqualTo(4);
    Thread upload = startUpload();
    assertThat(upload.getState()).isNotEqualTo(Thread.State.TERMINATED);
    return upload;
  }

  private long admittedAtOnce(int most) {
    return Stream.generate(this::startUpload)
        .limit(most)
        .takeWhile(upload -> upload.getState() == Thread.State.TERMINATED)
        .count();
  }

  /** Returns once the upload has been admitted or is waiting. */
  private Thread startUpload() {
    var upload = new Thread(() -> brake.admit(UPLOAD));
    upload.setDaemon(true);
    upload.start();
    while (upload.getState() != Thread.State.TERMINATED
        && upload.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }
    return upload;
  }

  private void advance(Duration time) {
    nanos.addAndGet(time.toNanos());
  }
}
