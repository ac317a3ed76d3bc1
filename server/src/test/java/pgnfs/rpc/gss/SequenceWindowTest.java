package pgnfs.rpc.gss;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import pgnfs.rpc.gss.SequenceWindow.Verdict;

class SequenceWindowTest {
  @Test
  void judgesAsASetOfAllNumbersWould() {
    for (int start : List.of(0, Integer.MAX_VALUE - 40 * SequenceWindow.SIZE)) {
      var random = new Random(start);
      var window = new SequenceWindow();
      Set<Integer> seen = new HashSet<>();
      long highest = start;
      for (int step = 0; step < 50_000; step++) {
        int reach = random.nextInt(500) == 0 ? 3 * SequenceWindow.SIZE : 5;
        long wanted = highest + random.nextInt(-SequenceWindow.SIZE - 5, reach);
        int number = Ints.saturatedCast(Math.max(step == 0 ? start : wanted, 0));
        Verdict expected = Verdict.TOO_OLD;
        if (number > highest - SequenceWindow.SIZE) {
          expected = seen.add(number) ? Verdict.NEW : Verdict.SEEN;
        }
        assertThat(window.admit(number)).as("step %d", step).isEqualTo(expected);
        highest = Math.max(highest, number);
      }
    }
  }
}
