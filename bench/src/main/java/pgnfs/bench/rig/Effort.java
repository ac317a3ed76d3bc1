package pgnfs.bench.rig;

import java.time.Duration;
import java.util.List;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Rounds;

/**
 * How large and how long a run is.
 *
 * @param scale multiplies what an experiment would do at full size
 * @param warmUps the rounds that come first and are not counted
 */
public record Effort(double scale, int repeats, int warmUps) {
  public Rounds alternate(List<Rounds.Side> sides) throws Exception {
    return Rounds.alternate(warmUps, repeats, sides);
  }

  public <S> Grid compare(List<S> sides, Grid.Turn<S> turn) throws Exception {
    return Grid.alternate(warmUps, repeats, sides, turn);
  }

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
