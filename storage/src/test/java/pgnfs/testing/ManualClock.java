package pgnfs.testing;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicReference;

/** A clock that stands still until a test moves it. */
public final class ManualClock implements InstantSource {
  /** No whole number of microseconds, so that a time which was rounded anywhere shows. */
  private static final Duration TICK = Duration.ofNanos(1_234_567);

  private final AtomicReference<Instant> now =
      new AtomicReference<>(Instant.parse("2100-01-01T00:00:00Z"));

  @Override
  public Instant instant() {
    return now.get();
  }

  /** Moves on by a moment, and returns the new time. */
  public Instant tick() {
    return advance(TICK);
  }

  public Instant advance(Duration duration) {
    return now.updateAndGet(time -> time.plus(duration));
  }
}
