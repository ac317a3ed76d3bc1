package pgnfs.bench.experiment;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.Variant;
import pgnfs.bench.rig.WebLog;
import pgnfs.model.Compression;

/**
 * Reads a {@link WebLog} with pgnfs's caches just emptied. Those below it are warm, as Ganesha's
 * are.
 */
final class ColdLogs implements Experiment {
  private static final int LOG_BYTES = 128 * Load.MIB;
  private static final String ROW = "MiB/s";

  @Override
  public String name() {
    return "cold-logs";
  }

  @Override
  public String question() {
    return "How fast is a log read from the database, with each setting of compression?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Server server = rig.lab().server(Variant.STRICT);
    Contents log = Contents.of(new WebLog().text(effort.count(LOG_BYTES)));
    List<Endpoint> sides = new ArrayList<>();
    for (Compression compression : Compression.values()) {
      Endpoint volume = server.volume("logs-" + compression).named(compression.toString());
      server.compress(volume, compression);
      sides.add(volume);
    }
    sides.add(Ganesha.endpoint());
    Map<Endpoint, Handle> files = new HashMap<>();
    for (Endpoint side : sides) {
      try (Mount mount = side.mount()) {
        files.put(side, mount.put(mount.root(), Load.newName(), log));
      }
    }
    Grid rates =
        effort.compare(
            sides,
            side -> {
              server.dropCaches();
              return Map.of(ROW, Load.readRate(side, requireNonNull(files.get(side)), log));
            });
    var grid = new Grid();
    for (Endpoint side : sides.subList(0, Compression.values().length)) {
      grid.put(side.name(), "pgnfs", rates.get(ROW, side.name()));
      grid.put(side.name(), Ganesha.NAME, rates.get(ROW, Ganesha.NAME));
    }
    report.add(Ratios.toGanesha(grid, "Cold reads of a log, in MiB/s", "Compression"));
  }
}
