package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * Fills a volume and empties it, again and again with no pause, and leaves all maintenance to the
 * server. The contents are random, so that compression hides no bloat.
 */
final class Churn implements Experiment {
  private static final String VOLUME = "churn";
  private static final int ROUNDS = 10;

  /** The first round runs on a cold JVM, so the early ones are the next few. */
  private static final int EARLY_ROUNDS = 4;

  private static final int CLIENTS = 4;

  @Override
  public String name() {
    return "churn";
  }

  @Override
  public String question() {
    return "Does writing and deleting 1 GiB ten times slow down or bloat the database?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.createVolume(VOLUME);
    long live = effort.bytes(Load.GIB);
    List<Long> sizes = mixedSizes(live);
    List<Double> seconds = new ArrayList<>();
    List<Double> databaseSizes = new ArrayList<>();
    try (Clients clients = rig.clients(VOLUME, CLIENTS);
        SqlSession sql = rig.sql()) {
      for (int round = 0; round < ROUNDS; round++) {
        double writing =
            Samples.seconds(
                () ->
                    clients.share(
                        sizes.size(),
                        (mount, n) ->
                            mount.put(mount.root(), "f" + n, Contents.random(sizes.get(n)))));
        verify(listed(sql, "sum(size)") == live, "not all was written");
        databaseSizes.add((double) sql.databaseBytes() / live);
        double deleting =
            Samples.seconds(
                () ->
                    clients.share(sizes.size(), (mount, n) -> mount.remove(mount.root(), "f" + n)));
        verify(listed(sql, "count(*)") == 0, "not all was deleted");
        seconds.add(writing + deleting);
      }
    }
    var times = new Samples(seconds);
    Samples early = times.slice(1, 1 + EARLY_ROUNDS);
    var bloat = new Samples(databaseSizes);
    report.add("Rounds 2 to 5, s", early);
    report.add("The last round ÷ their median", seconds.get(ROUNDS - 1) / early.median());
    report.add("The database at its largest ÷ live data", bloat.max());
    report.note(
        "A round has %d files, of %d to %d bytes."
            .formatted(sizes.size(), Collections.min(sizes), Collections.max(sizes)));
    report.series("Seconds for each round", times);
    report.series("The database ÷ live data, once each round is written", bloat);
  }

  private static long listed(SqlSession sql, String aggregate) throws SQLException {
    return sql.number("SELECT " + aggregate + " FROM pgnfs.list(?, '/')", VOLUME);
  }

  /** Log-normal around 16 KiB, so that most files are small and most bytes are in large ones. */
  private static List<Long> mixedSizes(long total) {
    var random = new SplittableRandom(1);
    List<Long> sizes = new ArrayList<>();
    for (long left = total; left > 0; left -= sizes.get(sizes.size() - 1)) {
      long size = (long) Math.ceil(16 * Load.KIB * Math.exp(2.5 * random.nextGaussian()));
      sizes.add(Math.min(size, Math.min(left, total / 16 + 1)));
    }
    return sizes;
  }
}
