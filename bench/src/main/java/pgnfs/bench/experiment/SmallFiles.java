package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMap;
import java.time.Duration;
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
  private static final Duration LONE_TURN = Duration.ofSeconds(1);

  @Override
  public String name() {
    return "small-files";
  }

  @Override
  public String question() {
    return "What does relaxed durability gain on 50,000 small files, near the database and 2 ms away?";
  }

  /** The median of five leaves out the cold round. */
  @Override
  public Effort effort() {
    return new Effort(1, 5, 0);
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
    Grid grid = effort.compare(sides, side -> turn(side, effort));
    report.add(
        grid.table("Files of 4 KiB a second", "Writers", Chart.dots("files/s", grid.columns())));
  }

  private static Map<String, Double> turn(Endpoint side, Effort effort) throws Exception {
    int files = effort.count(FILES_PER_ROUND);
    try (Mount mount = side.mount();
        Clients many = side.clients(Load.MANY_CLIENTS);
        Clients one = side.clients(1)) {
      Handle directory = Load.newDirectory(mount);
      Clients.Task write = (client, number) -> Load.putSmallFile(client, directory, Load.newName());
      double seconds = Samples.seconds(() -> many.share(files, write));
      verify(mount.countEntries(directory) == files, "files are missing");
      return ImmutableMap.of(
          "16 clients", files / seconds, "1 client", one.rate(effort.time(LONE_TURN), write));
    }
  }
}
