package pgnfs.maintenance;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Tells whether space is needed so urgently that freeing it must not rest. At a fixed pace it would
 * fall behind clients that write and delete without a pause, and the database would grow without
 * end.
 */
final class Pressure {
  private static final Duration PERIOD = Duration.ofSeconds(5);

  /** The rate of writing that maintenance can match with its rests, on a small machine. */
  private static final long MODEST_BYTES_PER_SECOND = 4 << 20;

  private final Ticker ticker;
  private final LongSupplier written;
  private final BooleanSupplier isShortOfRoom;
  private long sampledAt;
  private long sampled;
  private boolean wasHigh;

  Pressure(Ticker ticker, LongSupplier written, BooleanSupplier isShortOfRoom) {
    this.ticker = ticker;
    this.written = written;
    this.isShortOfRoom = isShortOfRoom;
    sampledAt = ticker.read();
    sampled = written.getAsLong();
  }

  /** Judges by the present period and the one before. */
  synchronized boolean isHigh() {
    Duration elapsed = Duration.ofNanos(ticker.read() - sampledAt);
    long total = written.getAsLong();
    boolean isHigh =
        total - sampled
            > MODEST_BYTES_PER_SECOND * Math.max(elapsed.toSeconds(), PERIOD.toSeconds());
    if (elapsed.compareTo(PERIOD) >= 0) {
      wasHigh = isHigh;
      sampledAt = ticker.read();
      sampled = total;
    }
    return isHigh || wasHigh || isShortOfRoom.getAsBoolean();
  }
}
