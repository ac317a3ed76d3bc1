package pgnfs.bench.experiment;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;

/** The steps of bench/tools/real-work. Each has a new mount, so the client's caches are cold. */
final class RealWork implements Experiment {
  private static final List<String> STEPS =
      List.of("untar", "grep", "git-status", "build", "remove");
  private static final int HEADERS = 1000;
  private static final int SOURCES = 16;

  @Override
  public String name() {
    return "real-work";
  }

  @Override
  public String question() {
    return "How fast are untar, grep -r, git status, a C build and rm -r on a kernel mount?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Guest guest = rig.lab().guest();
    String script = Tools.inProject("bench/tools/real-work").toString();
    String source = rig.lab().tools().newDirectory().toString();
    Tools.run(
        List.of(
            script,
            "prepare",
            source,
            Integer.toString(effort.count(HEADERS)),
            Integer.toString(effort.count(SOURCES))));
    Grid grid =
        effort.compare(
            guest.servers(),
            server -> {
              Map<String, Double> figures = new LinkedHashMap<>();
              for (String step : STEPS) {
                try (Guest.Mounted mount = guest.mount(server, "4.2")) {
                  figures.putAll(mount.run(script, step, source));
                }
              }
              return figures;
            });
    String ratio = grid.divide(Ganesha.NAME, guest.servers().get(0).name());
    report.add(
        grid.table(
            "Times of real work on NFSv4.2",
            "Step",
            Chart.dots("pgnfs's speed ÷ Ganesha's", List.of(ratio))));
  }
}
