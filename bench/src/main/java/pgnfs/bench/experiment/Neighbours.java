package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;
import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.figure.Target;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.SqlSession;
import pgnfs.bench.rig.Variant;

/** Sixteen clients write small files, beside SQL and with everything on that keeps the past. */
final class Neighbours implements Experiment {
  private static final String ALONE = "Alone, files/s";
  private static final String KEEPING = "With a snapshot, history and the feed, files/s";
  private static final String THIS_BUILD = "pgnfs";
  private static final String OTHER_BUILD = "other build";
  private static final Duration TURN = Duration.ofSeconds(3);
  private static final Duration SQL_PAUSE = Duration.ofMillis(10);
  private static final int STATS = 2_000;

  private static final Clients.Task WRITE =
      (mount, number) -> Load.putSmallFile(mount, mount.root(), Load.newName());

  @Override
  public String name() {
    return "neighbours";
  }

  @Override
  public String question() {
    return "What do SQL writers and history cost 16 NFS writers, and what do those cost pgnfs.stat?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    Map<String, Server> builds = new LinkedHashMap<>();
    builds.put(THIS_BUILD, lab.server(Variant.STRICT));
    Path otherJar = lab.choices().otherJar();
    if (otherJar != null) {
      builds.put(OTHER_BUILD, lab.server(Variant.STRICT.from(otherJar)));
    }
    for (Server server : builds.values()) {
      server.command("volume", "set", server.volume("kept").volume(), "--history=1h", "--feed=1h");
    }
    Grid grid =
        effort.compare(
            List.copyOf(builds.keySet()), build -> turn(requireNonNull(builds.get(build)), effort));
    if (otherJar != null) {
      grid.divide(THIS_BUILD, OTHER_BUILD);
    }
    report.add(grid.table("Files of 4 KiB from 16 clients", "Figure", null));

    var kept = new Grid();
    Samples ratio = grid.get(KEEPING, THIS_BUILD).over(grid.get(ALONE, THIS_BUILD));
    kept.put("With all three ÷ alone", THIS_BUILD, ratio, Target.floor(0.7));
    report.add(kept.table("What keeping the past costs", "Ratio", null));
  }

  private static Map<String, Double> turn(Server server, Effort effort) throws Exception {
    Endpoint plain = server.volume("plain");
    Endpoint kept = server.volume("kept");
    Duration time = effort.time(TURN);
    Map<String, Double> figures = new LinkedHashMap<>();
    try (SqlSession sql = server.sql();
        Clients clients = plain.clients(Load.MANY_CLIENTS);
        Clients keeping = kept.clients(Load.MANY_CLIENTS)) {
      figures.put(ALONE, clients.rate(time, WRITE));
      sql.run("SELECT pgnfs.create_snapshot(?, ?)", kept.volume(), Load.newName());
      figures.put(KEEPING, keeping.rate(time, WRITE));
      Samples stats =
          clients.during(WRITE, () -> Samples.take(effort.count(STATS), () -> stat(sql, plain)));
      figures.put("pgnfs.stat beside them, ms", stats.median());

      var rate = new FutureTask<>(() -> clients.rate(time, WRITE));
      new Thread(rate).start();
      do {
        sql.run("SELECT pgnfs.write_file(?, ?, 'contents')", plain.volume(), Load.newName());
        Thread.sleep(SQL_PAUSE.toMillis());
      } while (!rate.isDone());
      figures.put("Beside an SQL writer, files/s", rate.get());
    }
    return figures;
  }

  private static double stat(SqlSession sql, Endpoint volume) throws Exception {
    String query = "SELECT count(*) FROM pgnfs.stat(?, '/') WHERE type = 'directory'";
    return Samples.millis(() -> verify(sql.number(query, volume.volume()) == 1, "no root"));
  }
}
