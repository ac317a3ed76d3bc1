package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.Variant;
import pgnfs.launch.Child;

/** Runs nfs-bench on one server, in turns with {@code pgnfs top} open and with nobody looking. */
final class TopOpen implements Experiment {
  private static final String WATCHED = "with top";
  private static final String ALONE = "without";

  /** The cheapest calls, of which counting is the largest share, and one row of changes. */
  private static final List<String> ROWS = List.of("getattr-1", "getattr-16", "small-file-16");

  /** The server goes on counting for up to 7 s after the last look. */
  private static final Duration AFTERMATH = Duration.ofSeconds(8);

  @Override
  public String name() {
    return "top";
  }

  @Override
  public String question() {
    return "Does nfs-bench keep its rates while pgnfs top is open?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    Server server = lab.server(Variant.STRICT);
    Endpoint volume = server.volume("top");
    List<String> rows = lab.choices().rows().isEmpty() ? ROWS : lab.choices().rows();
    NfsBench bench = NfsBench.build(lab, effort, NfsBench.SECONDS);

    // Both sides rest, so that neither starts on a machine that has had more of it.
    Callable<Map<String, Double>> turn =
        () -> {
          Thread.sleep(effort.time(AFTERMATH).toMillis());
          return bench.run(volume, rows);
        };
    Grid grid =
        effort.compare(
            List.of(WATCHED, ALONE),
            side -> side.equals(ALONE) ? turn.call() : watched(server, volume, turn));
    grid.divide(WATCHED, ALONE);
    report.add(grid.table("nfs-bench with and without pgnfs top", "Row", null));
  }

  /** The start of the command's JVM is over before the work begins. */
  private static <T> T watched(Server server, Endpoint volume, Callable<T> work) throws Exception {
    try (Child top = server.startCommand("top", "--count=0").within(Duration.ofMinutes(1))) {
      top.awaitOutput("the last [\\d.]+ s");
      T result = work.call();
      top.awaitOutput(Pattern.quote(volume.volume())); // It has seen the work.
      verify(top.isAlive() && top.err().isEmpty(), "top failed: %s", top.err());
      return result;
    }
  }
}
