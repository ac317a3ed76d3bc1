package pgnfs.bench.figure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** From samples to a table. */
class FiguresTest {
  @Test
  void sidesTakeTurnsAtGoingFirstAndTheWarmUpIsNotCounted() throws Exception {
    var turns = new AtomicInteger();
    Rounds rounds =
        Rounds.alternate(
            1,
            2,
            List.of(
                turn -> turn.note("a", turns.incrementAndGet()),
                turn -> turn.note("b", turns.incrementAndGet())));
    assertThat(rounds.get("a").values()).containsExactly(4.0, 5.0);
    assertThat(rounds.get("b").values()).containsExactly(3.0, 6.0);
  }

  @Test
  void ratioIsTakenWithinEachRound() {
    var slowing = new Samples(List.of(100.0, 10.0));
    assertThat(new Samples(List.of(50.0, 20.0)).over(slowing).values()).containsExactly(0.5, 2.0);
  }

  @Test
  void figuresHaveMediansAndRanges() {
    var report = new Report();
    report.add("Rate", new Samples(List.of(0.9, 0.61234, 0.7)));
    report.add("Time", 12_345);
    assertThat(report.toString())
        .endsWith(
            """
            | Rate | 0.7 | 0.612 to 0.9 | 3 |
            | Time | 12300 |  | 1 |
            """);
  }

  @Test
  void figureThatWasNeverNotedIsAnError() throws Exception {
    Rounds rounds = Rounds.alternate(1, 1, List.of(turn -> turn.note("a", 1)));
    assertThatThrownBy(() -> rounds.get("b")).hasMessageContaining("not measured");
  }
}
