package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/** Sixteen clients write small files, beside SQL and with everything on that keeps the past. */
final class Neighbours implements Experiment {
  private static final String ALONE = "Alone, files/s";
  private static final String KEEPING = "With a snapshot, history and the feed";
  private static final String BESIDE_SQL = "Beside an SQL writer";
  private static final String STAT = "pgnfs.stat beside them, ms";
  private static final String PLAIN = "alone";
  private static final String KEPT = "kept";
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
    rig.createVolume(PLAIN);
    rig.createVolume(KEPT, "--history=1h", "--feed=1h");
    Rounds rounds = effort.alternate(List.of(turn -> take(turn, rig, effort)));
    report.add(ALONE, rounds.get(ALONE));
    for (String beside : List.of(KEEPING, BESIDE_SQL)) {
      report.add(beside + " ÷ alone", rounds.get(beside).over(rounds.get(ALONE)));
    }
    report.add(STAT, rounds.get(STAT));
  }

  private static void take(Rounds turn, Rig rig, Effort effort) throws Exception {
    Duration time = effort.time(TURN);
    try (SqlSession sql = rig.sql();
        Clients clients = rig.clients(PLAIN, Load.MANY_CLIENTS);
        Clients keeping = rig.clients(KEPT, Load.MANY_CLIENTS)) {
      turn.note(ALONE, clients.rate(time, WRITE));
      sql.run("SELECT pgnfs.create_snapshot(?, ?)", KEPT, Load.newName());
      turn.note(KEEPING, keeping.rate(time, WRITE));
      Samples stats =
          clients.during(WRITE, () -> Samples.take(effort.count(STATS), () -> stat(sql)));
      turn.note(STAT, stats.median());

      var rate = new FutureTask<>(() -> clients.rate(time, WRITE));
      new Thread(rate).start();
      do {
        sql.run("SELECT pgnfs.write_file(?, ?, 'contents')", PLAIN, Load.newName());
        Thread.sleep(SQL_PAUSE.toMillis());
      } while (!rate.isDone());
      turn.note(BESIDE_SQL, rate.get());
    }
  }

  private static double stat(SqlSession sql) throws Exception {
    String query = "SELECT count(*) FROM pgnfs.stat(?, '/') WHERE type = 'directory'";
    return Samples.millis(() -> verify(sql.number(query, PLAIN) == 1, "no root"));
  }
}
