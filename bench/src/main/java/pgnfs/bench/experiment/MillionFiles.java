package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeAdmin;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;

/**
 * Snapshots and look-ups in a large volume. One volume is both sides of the comparison: its
 * snapshots are taken and deleted in each round.
 */
final class MillionFiles implements Experiment {
  private static final String VOLUME = LargeVolume.MILLION.volume();
  private static final int SNAPSHOTS = 100;
  private static final int STATS = 2000;
  private static final Duration TURN = Duration.ofSeconds(2);

  /** Who writes files of 4 KiB, in directories picked at random. */
  private enum Writers {
    ONE("New files, 1 client", 1),
    MANY("New files, 16 clients", Load.MANY_CLIENTS),
    REPLACING("Replaced files, 16 clients", Load.MANY_CLIENTS);

    private final String label;
    private final int clients;

    Writers(String label, int clients) {
      this.label = label;
      this.clients = clients;
    }
  }

  /** The directories /0, /1 and so on, each with the files 0, 1 and so on. */
  private record Tree(List<Handle> directories) {
    int width() {
      return directories.size();
    }

    int pick() {
      return ThreadLocalRandom.current().nextInt(width());
    }

    void write(Mount mount, boolean replace) throws IOException {
      Load.putSmallFile(
          mount, directories.get(pick()), replace ? Integer.toString(pick()) : Load.newName());
    }
  }

  @Override
  public String name() {
    return "million-files";
  }

  @Override
  public String question() {
    return "What do snapshots and pgnfs.stat cost in a volume of a million files?";
  }

  @Override
  public String database() {
    return LargeVolume.DATABASE;
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    LargeVolume.MILLION.fill(rig, effort);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    var tree = new Tree(LargeVolume.MILLION.directories(rig, effort));
    Rounds rounds;
    try (SqlSession sql = rig.sql();
        Database database = rig.database()) {
      var admin = new VolumeAdmin(database, new VolumeName(VOLUME), InstantSource.system());
      Rounds.Side without =
          turn -> {
            stat(sql, tree, effort, null).forEach(millis -> turn.note("stat", millis));
            write(rig, tree, effort, turn, "none");
          };
      Rounds.Side with =
          turn -> {
            snapshot(rig, sql, tree).values().forEach(millis -> turn.note("snapshot", millis));
            write(rig, tree, effort, turn, "snapshots");
            stat(sql, tree, effort, "s0").forEach(millis -> turn.note("old stat", millis));
            List<VolumeAdmin.Summary> taken = admin.list();
            verify(taken.size() == SNAPSHOTS, "there are %s snapshots", taken.size());
            verify(
                taken.get(0).usedFiles() > (long) tree.width() * tree.width(), "files are missing");
            taken.forEach(snapshot -> admin.delete(snapshot.name()));
          };
      rounds = effort.alternate(List.of(without, with));
    }
    report.add("A snapshot, while a client writes, ms", rounds.get("snapshot"));
    report.add("`pgnfs.stat`, ms", rounds.get("stat"));
    report.add("`pgnfs.stat` in the oldest snapshot, ms", rounds.get("old stat"));
    for (Writers writers : Writers.values()) {
      Samples none = rounds.get(writers + "none");
      report.add(writers.label + ", no snapshot, files/s", none);
      report.add(
          writers.label + ", 100 snapshots ÷ none", rounds.get(writers + "snapshots").over(none));
    }
  }

  private static Samples snapshot(Rig rig, SqlSession sql, Tree tree) throws Exception {
    var taken = new AtomicInteger();
    Samples.Work take =
        () -> sql.run("SELECT pgnfs.create_snapshot(?, ?)", VOLUME, "s" + taken.getAndIncrement());
    try (Clients client = rig.clients(VOLUME, 1)) {
      return client.during(
          (mount, number) -> tree.write(mount, false),
          () -> Samples.take(SNAPSHOTS, () -> Samples.millis(take)));
    }
  }

  private static List<Double> stat(
      SqlSession sql, Tree tree, Effort effort, @Nullable String snapshot) throws Exception {
    Samples.Work stat =
        () -> {
          String path = "/" + tree.pick() + "/" + tree.pick();
          verify(
              sql.number("SELECT count(*) FROM pgnfs.stat(?, ?, ?::text)", VOLUME, path, snapshot)
                  == 1,
              "no %s",
              path);
        };
    return Samples.take(effort.count(STATS), () -> Samples.millis(stat)).values();
  }

  private static void write(Rig rig, Tree tree, Effort effort, Rounds turn, String side)
      throws Exception {
    for (Writers writers : Writers.values()) {
      try (Clients clients = rig.clients(VOLUME, writers.clients)) {
        turn.note(
            writers + side,
            clients.rate(
                effort.time(TURN),
                (mount, number) -> tree.write(mount, writers == Writers.REPLACING)));
      }
    }
  }
}
