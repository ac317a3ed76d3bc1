package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Tools;

/** Runs bench/tools/nfs-bench.c. At scale 1 its sizes are its own. */
record NfsBench(Lab lab, Path program, double seconds) {
  static final List<String> ROWS =
      List.of(
          "stream-write",
          "stream-read",
          "getattr-1",
          "getattr-16",
          "page-read-1",
          "page-read-16",
          "create-empty",
          "list",
          "mkdir-rmdir-1",
          "mkdir-rmdir-16",
          "small-file-1",
          "small-file-16",
          "sync-write-1",
          "sync-write-2",
          "sync-write-16",
          "reread");

  static final double SECONDS = 2;
  private static final String LARGE_FILE = "big.0.0";

  static NfsBench build(Lab lab, Effort effort, double seconds)
      throws IOException, InterruptedException {
    List<String> flags = new ArrayList<>(List.of("-lnfs"));
    if (effort.scale() != 1) {
      flags.add("-DSCALE=" + effort.scale());
    }
    return new NfsBench(
        lab,
        lab.tools().compile("nfs-bench", flags.toArray(String[]::new)),
        seconds * effort.scale());
  }

  /**
   * Runs rows, and then has the servers finish what those left behind, so that the next turn does
   * not pay for it.
   */
  Map<String, Double> run(Endpoint server, List<String> rows)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(program.toString());
    command.add(
        "nfs://127.0.0.1/%s?nfsport=%d&mountport=%d"
            .formatted(server.volume(), server.port(), server.mountPort()));
    command.add(Double.toString(seconds));
    command.addAll(rows);
    Map<String, Double> figures = Tools.figures(Tools.run(command));
    verify(figures.size() == Set.copyOf(rows).size(), "asked for %s and got %s", rows, figures);
    removeLargeFile(server);
    lab.settle(server);
    return figures;
  }

  private static void removeLargeFile(Endpoint server) throws IOException {
    try (Mount mount = server.mount()) {
      for (String name : mount.list(mount.root(), () -> {})) {
        Handle directory = mount.lookup(mount.root(), name).orElseThrow();
        if (name.startsWith("nfs-bench-") && mount.lookup(directory, LARGE_FILE).isPresent()) {
          mount.remove(directory, LARGE_FILE);
        }
      }
    }
  }
}
