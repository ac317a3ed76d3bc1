package pgnfs.bench.experiment;

import java.util.ArrayList;
import java.util.List;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Target;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Variant;

/** Rows of nfs-bench with the database near, and 2 ms away. */
final class DistantDatabase implements Experiment {
  private static final List<String> CACHED = List.of("stream-read", "getattr-1", "page-read-1");

  /** The aim is no loss at all, and a tenth is within the noise. */
  private static final Target NO_SLOWER = new Target(0.9, 1.0);

  @Override
  public String name() {
    return "distant-database";
  }

  @Override
  public String question() {
    return "With the database 2 ms away, do commits still group and cached reads keep their speed?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    Endpoint near = lab.server(Variant.STRICT).volume("distance").named("near");
    Endpoint far = lab.server(Variant.STRICT.distant()).volume("distance").named("2 ms away");
    List<String> rows = new ArrayList<>(CACHED);
    rows.addAll(List.of("small-file-1", "small-file-16"));
    NfsBench bench = NfsBench.build(lab, effort, NfsBench.SECONDS);
    Grid grid = effort.compare(List.of(near, far), side -> bench.run(side, rows));
    String ratio =
        grid.divide(
            far.name(),
            near.name(),
            row -> CACHED.contains(NfsBench.rowOf(row)) ? NO_SLOWER : null);
    report.add(
        grid.table(
            "nfs-bench by the distance to the database",
            "Row",
            Chart.dots("ratio of speeds", List.of(ratio))));

    var gain = new Grid();
    gain.put(
        "small-file-16 ÷ small-file-1",
        far.name(),
        grid.get("small-file-16, file/s", far.name())
            .over(grid.get("small-file-1, file/s", far.name())),
        Target.floor(12));
    report.add(gain.table("What 15 more writers add", "Ratio", null));
  }
}
