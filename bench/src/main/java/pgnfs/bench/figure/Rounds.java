package pgnfs.bench.figure;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.List;

/**
 * Compares the sides of an experiment fairly. The rounds that warm up are not counted, and the
 * sides take turns at going first.
 */
public final class Rounds {
  /** One side's turn. It may note several figures. */
  @FunctionalInterface
  public interface Side {
    void run(Rounds rounds) throws Exception;
  }

  private final ListMultimap<String, Double> noted = ArrayListMultimap.create();

  private Rounds() {}

  public static Rounds alternate(int warmUps, int repeats, List<Side> sides) throws Exception {
    var counted = new Rounds();
    for (int round = 0; round < warmUps + repeats; round++) {
      for (int turn = 0; turn < sides.size(); turn++) {
        sides.get((round + turn) % sides.size()).run(round < warmUps ? new Rounds() : counted);
      }
    }
    return counted;
  }

  public void note(String figure, double value) {
    noted.put(figure, value);
  }

  public Samples get(String figure) {
    return new Samples(noted.get(figure));
  }
}
