package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import pgnfs.testing.ManualTicker;

class PressureTest {
  private final ManualTicker ticker = new ManualTicker();
  private final AtomicLong written = new AtomicLong();
  private final AtomicBoolean isFull = new AtomicBoolean();
  private final Pressure pressure = new Pressure(ticker, written::get, isFull::get);

  private boolean isHighAfter(int seconds, long mebibytes) {
    ticker.advance(Duration.ofSeconds(seconds));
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
