package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/** Reads small files with and without what a read may have to do besides. */
final class ReadCosts implements Experiment {
  private static final String PLAIN = "plain";
  private static final String TIMES = "access-times";
  private static final String RULE = "directory-rule";
  private static final List<String> VOLUMES = List.of(PLAIN, TIMES, RULE);
  private static final List<String> DIRECTORIES = List.of("a", "b", "c", "d");
  private static final Duration TURN = Duration.ofSeconds(3);
  private static final int FILES = 20_000;

  @Override
  public String name() {
    return "read-costs";
  }

  @Override
  public String question() {
    return "Do access times, or an export rule for a directory, slow reads?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.serveWith(
        "--export",
        "/ 127.0.0.1(rw,no_root_squash)",
        "--export",
        "/" + RULE + "/a 127.0.0.1(rw,no_root_squash)");
    Map<String, List<Handle>> files = new HashMap<>();
    for (String volume : VOLUMES) {
      files.put(volume, store(rig, volume, effort.count(FILES)));
    }
    Grid grid =
        effort.compare(
            VOLUMES,
            volume -> {
              List<Handle> all = files.getOrDefault(volume, List.of());
              return Map.of(
                  "1 client", rate(rig, volume, 1, all, effort),
                  "16 clients", rate(rig, volume, 16, all, effort));
            });
    grid.divide(TIMES, PLAIN);
    grid.divide(RULE, PLAIN);
    report.add(grid.table("Files read in a second", "Readers", null));
    rig.serveWith(); // A server stores its access times as it stops.
    try (SqlSession sql = rig.sql()) {
      String read =
          "SELECT count(*) FROM pgnfs_store.inode JOIN pgnfs_store.volume v ON v.id = volume_id WHERE v.name = ? AND type = 'f' AND atime < mtime";
      verify(
          sql.number(read, TIMES) > 0 && sql.number(read, PLAIN) == 0,
          "the access times are wrong");
    }
  }

  /** With a modification time in the future, every read moves the access time. */
  private static List<Handle> store(Rig rig, String volume, int count) throws Exception {
    rig.createVolume(volume, "--atime", volume.equals(TIMES) ? "relative" : "off");
    try (SqlSession sql = rig.sql()) {
      sql.run(
          """
          SELECT pgnfs.write_text(?, path, path), pgnfs.touch(?, path, now() + interval '1 year')
            FROM generate_series(1, ?) n, concat('/a/b/c/d/', n) path""",
          volume,
          volume,
          count);
      sql.run("SELECT pgnfs.sync(?)", volume);
    }
    List<Handle> files = new ArrayList<>();
    try (Mount mount = rig.mount(volume)) {
      Handle directory = mount.root();
      for (String name : DIRECTORIES) {
        directory = mount.lookup(directory, name).orElseThrow();
      }
      for (int n = 1; n <= count; n++) {
        files.add(mount.lookup(directory, String.valueOf(n)).orElseThrow());
      }
    }
    return files;
  }

  private static double rate(Rig rig, String volume, int readers, List<Handle> files, Effort effort)
      throws Exception {
    try (Clients clients = rig.clients(volume, readers)) {
      return clients.rate(effort.time(TURN), (mount, n) -> mount.read(files.get(n % files.size())));
    }
  }
}
