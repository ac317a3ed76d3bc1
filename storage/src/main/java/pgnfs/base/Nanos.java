package pgnfs.base;

import java.time.Instant;

/** Times as they are stored: signed 64-bit nanoseconds since 1970. */
public final class Nanos {
  private static final Instant MIN = toInstant(Long.MIN_VALUE);
  private static final Instant MAX = toInstant(Long.MAX_VALUE);

  private Nanos() {}

  /** Clamps a time that does not fit, as Linux does for its own file systems. */
  public static long of(Instant time) {
    if (time.isBefore(MIN)) {
      return Long.MIN_VALUE;
    }
    // Near the lower end the product overflows and the sum wraps back to the right value.
    return time.isAfter(MAX)
        ? Long.MAX_VALUE
        : time.getEpochSecond() * 1_000_000_000L + time.getNano();
  }

  public static Instant toInstant(long nanos) {
    return Instant.ofEpochSecond(0, nanos);
  }
}
