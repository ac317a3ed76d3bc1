package pgnfs.bench.experiment;

import com.google.common.collect.Iterables;
import java.nio.file.Path;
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

/** Processes of one client that write to parts of one file, past the client's cache. */
final class DirectWriters implements Experiment {
  private static final List<Integer> WRITERS = List.of(1, 2, 4, 8, 16);
  private static final double SECONDS = 1;

  @Override
  public String name() {
    return "direct-writers";
  }

  @Override
  public String question() {
    return "Do 1 to 16 O_DIRECT writers on one file add up?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Guest guest = rig.lab().guest();
    Path program = rig.lab().tools().compile("mount-bench");
    Grid grid =
        effort.compare(
            guest.servers(),
            server -> {
              Map<String, Double> figures = new LinkedHashMap<>();
              try (Guest.Mounted mount = guest.mount(server, "4.2")) {
                for (int writers : WRITERS) {
                  Map<String, Double> rate =
                      mount.run(program, "direct", writers, SECONDS * effort.scale());
                  figures.put(Integer.toString(writers), Iterables.getOnlyElement(rate.values()));
                }
              }
              return figures;
            });
    List<String> servers = grid.columns();
    grid.divide(servers.get(0), Ganesha.NAME);
    report.add(
        grid.table(
            "Direct writes of 64 KiB on NFSv4.2, in MiB/s",
            "Writers",
            Chart.lines("MiB/s", servers)));
  }
}
