package pgnfs.testing;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import pgnfs.base.SteadyClock;

/** A clock that stands still until a test moves it. */
public final class ManualClock implements SteadyClock {
  /** No whole number of microseconds, so that a time which was rounded anywhere shows. */
  private static final Duration TICK = Duration.ofNanos(1_234_567);

  private static final Instant START = Instant.parse("2100-01-01T00:00:00Z");

  private final AtomicReference<Instant> now = new AtomicReference<>(START);
  private volatile Duration error = Duration.ZERO;
  private volatile int boots;

  @Override
  public Instant instant() {
    return now.get().plus(error);
  }

  @Override
  public Uptime uptime() {
    return new Uptime("boot " + boots, Duration.between(START, now.get()).toNanos());
  }

  /** Moves on by a moment, and returns the new time. */
  public Instant tick() {
    return advance(TICK);
  }

  /** Lets time pass, and returns the right time. */
  public Instant advance(Duration duration) {
    return now.updateAndGet(time -> time.plus(duration));
  }

  /** Makes the wall clock wrong by so much, or for zero right again. */
  public void setError(Duration value) {
    error = value;
  }

  /** Makes the monotonic clock's earlier readings useless. */
  public synchronized void reboot() {
    boots = boots + 1;
  }
}
