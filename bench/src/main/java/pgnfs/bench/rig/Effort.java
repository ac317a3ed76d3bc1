package pgnfs.bench.rig;

import java.time.Duration;

/**
 * How large and how long a run is.
 *
 * @param scale multiplies what an experiment would do at full size
 */
public record Effort(double scale, int repeats) {
  public int count(int full) {
    return Math.toIntExact(bytes(full));
  }

  public long bytes(long full) {
    return Math.max(1, Math.round(full * scale));
  }

  public Duration time(Duration full) {
    return Duration.ofNanos(bytes(full.toNanos()));
  }
}
