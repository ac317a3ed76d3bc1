package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * The time from sending COMMIT until a LOOKUP finds the transaction's last file. The server has
 * just said that the name is absent, and so has that in its cache. Nobody calls {@code pgnfs.sync}.
 */
final class SqlVisibility implements Experiment {
  private static final String VOLUME = "visibility";
  private static final int SMALL_COMMITS = 500;
  private static final int LARGE_COMMITS = 20;
  private static final int LARGE_FILES = 100;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Leaves the cores to the server between two look-ups. */
  private static final Duration POLL = Duration.ofNanos(200_000);

  @Override
  public String name() {
    return "sql-visibility";
  }

  @Override
  public String question() {
    return "How soon does NFS show what an SQL transaction committed?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.createVolume(VOLUME);
    try (SqlSession sql = rig.sql();
        Mount watcher = rig.mount(VOLUME);
        Clients others = rig.clients(VOLUME, Load.MANY_CLIENTS)) {
      Callable<Samples> small =
          () -> Samples.take(effort.count(SMALL_COMMITS), () -> delay(sql, watcher, 1));
      Callable<Samples> busy =
          () ->
              others.during(
                  (mount, number) -> Load.putSmallFile(mount, mount.root(), Load.newName()), small);
      busy.call(); // Warms up.
      add(report, "1 file", small.call());
      add(report, "1 file, while 16 clients write to its directory", busy.call());
      add(
          report,
          "100 files",
          Samples.take(effort.count(LARGE_COMMITS), () -> delay(sql, watcher, LARGE_FILES)));
    }
  }

  private static void add(Report report, String commit, Samples millis) {
    report.add(commit + ", ms", millis);
    report.add(commit + ", the slowest, ms", millis.max());
  }

  private static double delay(SqlSession sql, Mount watcher, int files) throws Exception {
    String prefix = Load.newName() + "-";
    sql.run("BEGIN");
    sql.run(
        "SELECT pgnfs.write_file(?, ? || n, 'contents') FROM generate_series(1, ?) n",
        VOLUME,
        prefix,
        files);
    verify(
        watcher.lookup(watcher.root(), prefix + files).isEmpty(), "a file shows before its commit");
    long start = System.nanoTime();
    double millis =
        Samples.millis(
            () -> {
              sql.run("COMMIT");
              while (watcher.lookup(watcher.root(), prefix + files).isEmpty()) {
                verify(System.nanoTime() - start < PATIENCE.toNanos(), "a commit never showed");
                LockSupport.parkNanos(POLL.toNanos());
              }
            });
    verify(watcher.lookup(watcher.root(), prefix + 1).isPresent(), "half of a commit shows");
    return millis;
  }
}
