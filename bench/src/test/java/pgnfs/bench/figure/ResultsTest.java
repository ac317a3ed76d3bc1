package pgnfs.bench.figure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableMap;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** From the turns of two sides to a page with tables and charts. */
class ResultsTest {
  @TempDir private Path directory;

  @Test
  void tableHasMediansAndRanges() throws Exception {
    assertThat(report(100, 300, 50))
        .hasToString(
            """
            Speed <1>. Medians and ranges of 3 rounds.

            | Row | ours | peer | ours ÷ peer |
            |---|--:|--:|--:|
            | slow | 50 (25–150) | 100 (100–100) | 0.5 (0.25–1.5) |
            | even | 100 (50–300) | 100 (100–100) | 1 (0.5–3) |
            | fast | 200 (100–600) | 100 (100–100) | 2 (1–6) |

            | Figure | Median | Range | Samples |
            |---|--:|--:|--:|
            | Memory | 100 | 50 to 300 | 3 |
            """);
  }

  @Test
  void keptRoundsAndLaterOnesEqualOneLongRun() throws Exception {
    new Results(directory).put(new Result("x", "Here.", report(100, 300)));
    Report kept = new Results(directory).find("x").orElseThrow().report();
    assertThat(kept.then(report(50))).hasToString(report(100, 300, 50).toString());
    assertThatThrownBy(() -> kept.then(new Report())).hasMessageContaining("has changed");
  }

  @Test
  void publishingReplacesOnlyThePlacesThatHaveResults() throws Exception {
    String other = "<!-- results of y -->\nOld $1.\n<!-- end of results -->\n";
    Path page = directory.resolve("page.md");
    Files.writeString(
        page, other + "Before.\n<!-- results of x -->\nStale.\n<!-- end of results -->\nAfter.\n");
    var results = new Results(directory.resolve("results"));
    results.put(new Result("x", "Costs $2.", report(100)));

    assertThat(results.publish(page)).containsExactly("x");
    String once = Files.readString(page);
    assertThat(once)
        .startsWith(other + "Before.\n<!-- results of x -->\nCosts $2.\n")
        .contains("| even | 100 | 100 | 1 |", "](charts/x-1.svg)")
        .doesNotContain("Stale")
        .endsWith("<!-- end of results -->\nAfter.\n");
    results.publish(page);
    assertThat(Files.readString(page)).isEqualTo(once);
  }

  @Test
  void quotingRowsGetTheMediansThatTheyName() throws Exception {
    Path page =
        Files.writeString(
            directory.resolve("page.md"),
            """
            | Costs $1 | 7 | 7 | 7 | <!-- x: slow -->
            | Without the ratio | | | <!-- x 1: fast -->
            | Two sources | 7 | 7 | <!-- x: mory; fast -->
            | Not run | 7 | <!-- y: slow -->
            """);
    var results = new Results(directory);
    results.put(new Result("x", "Here.", report(100, 300, 50)));

    assertThat(results.publish(page)).containsExactly("x");

    assertThat(page)
        .hasContent(
            """
            | Costs $1 | 50 | 100 | 0.5 | <!-- x: slow -->
            | Without the ratio | 200 | 100 | <!-- x 1: fast -->
            | Two sources | 100 | 200 | <!-- x: mory; fast -->
            | Not run | 7 | <!-- y: slow -->
            """);
  }

  @Test
  void quotingAFigureThatIsGoneIsAnError() throws Exception {
    Path page = Files.writeString(directory.resolve("page.md"), "| Old | 7 | <!-- x: gone -->\n");
    var results = new Results(directory);
    results.put(new Result("x", "Here.", report(100)));

    assertThatThrownBy(() -> results.publish(page)).hasMessageContaining("x lacks figures");
  }

  @Test
  void halfAndDoubleAreDrawnEquallyFarFromEven() throws Exception {
    var results = new Results(directory);
    results.put(new Result("x", "Here.", report(100)));
    results.summarize(List.of("x"));
    NodeList dots =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(directory.resolve("charts/x-1.svg").toFile())
            .getElementsByTagName("circle");
    // The first is the legend's.
    double[] x =
        IntStream.range(1, dots.getLength())
            .mapToDouble(i -> Double.parseDouble(((Element) dots.item(i)).getAttribute("cx")))
            .toArray();
    assertThat(x).hasSize(3).isSorted();
    assertThat(x[1] - x[0]).isGreaterThan(100).isCloseTo(x[2] - x[1], Assertions.within(0.2));
  }

  @Test
  void axesReachBeyondTheirValuesInRoundSteps() {
    assertThat(Axis.logarithmic(1, 1).ticks().stream().map(Report::format))
        .containsExactly("0.7", "1", "1.5");
    assertThat(Axis.logarithmic(0.02, 9000).ticks().stream().map(Report::format))
        .containsExactly("0.01", "0.1", "1", "10", "100", "1000", "10000");
    assertThat(Axis.fromZero(75).ticks()).containsExactly(0.0, 20.0, 40.0, 60.0, 80.0);
  }

  @Test
  void geometricMeanIsTakenWithinEachRound() {
    Samples mean =
        Samples.geometricMean(
            List.of(new Samples(List.of(1.0, 2.0)), new Samples(List.of(100.0, 8.0))));
    assertThat(mean.values().stream().map(Report::format)).containsExactly("10", "4");
  }

  /** A report in which our side has these speeds, one in each round, and the peer always 100. */
  private static Report report(double... speeds) throws Exception {
    Iterator<Double> ours = Arrays.stream(speeds).iterator();
    Grid grid =
        Grid.alternate(
            0,
            speeds.length,
            List.of("ours", "peer"),
            side -> {
              double speed = side.equals("ours") ? ours.next() : 100;
              double factor = side.equals("ours") ? 2 : 1;
              return ImmutableMap.of("slow", speed / factor, "even", speed, "fast", speed * factor);
            });
    var report = new Report();
    report.add("Memory", grid.get("even", "ours"));
    String ratio = grid.divide("ours", "peer");
    report.add(grid.table("Speed <1>", "Row", Chart.dots("ratio", List.of(ratio))));
    return report;
  }
}
