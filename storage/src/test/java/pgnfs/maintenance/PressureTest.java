package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PressureTest {
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicLong written = new AtomicLong();
  private final AtomicBoolean isFull = new AtomicBoolean();
  private final Pressure pressure =
      new Pressure(
          new Ticker() {
            @Override
            public long read() {
              return nanos.get();
            }
          },
          written::get,
          isFull::get);

  private boolean isHighAfter(int seconds, long mebibytes) {
    nanos.addAndGet(Duration.ofSeconds(seconds).toNanos());
    written.addAndGet(mebibytes << 20);
    return pressure.isHigh();
  }

  @Test
  void fastWritingRaisesItAtOnceAndAQuietPeriodEndsIt() {
    assertThat(isHighAfter(60, 100)).isFalse();
    assertThat(isHighAfter(1, 50)).isTrue();
    assertThat(isHighAfter(4, 0)).isTrue();
    assertThat(isHighAfter(4, 0)).isTrue();
    assertThat(isHighAfter(1, 0)).isFalse();
  }

  @Test
  void fullDiskRaisesIt() {
    isFull.set(true);

    assertThat(isHighAfter(1, 0)).isTrue();
  }
}
