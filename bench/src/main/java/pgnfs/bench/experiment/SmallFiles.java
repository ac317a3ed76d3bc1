package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Variant;

/** Files of 4 KiB, each created and written stably. Five rounds make 50,000 on each server. */
final class SmallFiles implements Experiment {
  private static final int FILES_PER_ROUND = 10_000;
  private static final String ROW = "files/s";

  @Override
  public String name() {
    return "small-files";
  }

  @Override
  public String question() {
    return "What does relaxed durability gain on 50,000 small files, near the database and 2 ms away?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    List<Endpoint> sides = new ArrayList<>();
    for (Variant variant :
        List.of(
            Variant.STRICT, Variant.RELAXED, Variant.STRICT.distant(), Variant.RELAXED.distant())) {
      sides.add(rig.lab().server(variant).volume("small").named(variant.name()));
    }
    sides.add(Ganesha.endpoint());
    Grid rates =
        effort.compare(sides, side -> Map.of(ROW, fill(side, effort.count(FILES_PER_ROUND))));
    var grid = new Grid();
    for (String side : rates.columns()) {
      grid.put(side, ROW, rates.get(ROW, side));
      grid.put(side, "÷ Ganesha", rates.get(ROW, side).over(rates.get(ROW, Ganesha.NAME)));
    }
    report.add(
        grid.table("Files of 4 KiB from 16 clients", "Server", Chart.dots(ROW, List.of(ROW))));
  }

  private static double fill(Endpoint side, int files) throws Exception {
    try (Mount mount = side.mount();
        Clients clients = side.clients(Load.MANY_CLIENTS)) {
      Handle directory = Load.newDirectory(mount);
      double seconds =
          Samples.seconds(
              () ->
                  clients.share(
                      files,
                      (client, number) -> Load.putSmallFile(client, directory, "f" + number)));
      verify(mount.countEntries(directory) == files, "files are missing");
      return files / seconds;
    }
  }
}
