package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import pgnfs.admin.Forks;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;

/** Forks and looks into the past of two volumes, of which one has ten times the files. */
final class Forking implements Experiment {
  private static final int WRITERS = 4;
  private static final int CHANGES = 10;
  private static final int QUERIES = 20;
  private static final Duration TURN = Duration.ofSeconds(3);

  @Override
  public String name() {
    return "forks";
  }

  @Override
  public String question() {
    return "What do a fork, a diff, the versions of a path and its restore cost as a volume grows?";
  }

  @Override
  public String database() {
    return LargeVolume.DATABASE;
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    for (LargeVolume size : LargeVolume.BOTH) {
      size.fill(rig, effort);
    }
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    try (Database database = rig.database();
        SqlSession sql = rig.sql()) {
      for (LargeVolume size : LargeVolume.BOTH) {
        rig.command("volume", "set", size.volume(), "--history=1h");
        String label = size.label();
        String blobs = "SELECT count(*) FROM pgnfs_store.blob";
        long before = sql.number(blobs);
        report.add(label + "a fork, s", Samples.take(2, () -> fork(database, size)));
        verify(sql.number(blobs) <= before, "a fork has stored contents again");
        measurePast(rig, database, size, effort, label, report);
        measureWriters(rig, database, size, effort, label, report);
      }
    }
  }

  private static void measurePast(
      Rig rig, Database database, LargeVolume size, Effort effort, String label, Report report)
      throws Exception {
    var admin = new VolumeAdmin(database, new VolumeName(size.volume()), InstantSource.system());
    String snapshot = "s" + Load.newName();
    admin.create(snapshot);
    List<Handle> directories = size.directories(rig, effort);
    try (Mount mount = rig.mount(size.volume());
        SqlSession sql = rig.sql()) {
      Load.putSmallFile(mount, directories.get(0), "0");
      for (int i = 1; i < CHANGES; i++) {
        Load.putSmallFile(
            mount, directories.get(i * (directories.size() - 1) / CHANGES), Load.newName());
      }
      Samples.Work diff =
          () ->
              verify(
                  sql.number("SELECT count(*) FROM pgnfs.diff(?, ?)", size.volume(), snapshot)
                      == CHANGES,
                  "the diff is wrong");
      Samples.Work versions =
          () ->
              verify(
                  sql.number("SELECT count(*) FROM pgnfs.versions(?, '/0/0')", size.volume()) > 1,
                  "a version is missing");
      report.add(
          label + "a diff of 10 changes, ms", Samples.take(QUERIES, () -> Samples.millis(diff)));
      report.add(
          label + "a file's versions, ms", Samples.take(QUERIES, () -> Samples.millis(versions)));
      sql.run("SELECT pgnfs.remove(?, '/1', recursive => true)", size.volume());
      double millis = Samples.millis(() -> admin.restore(snapshot, Bytes.utf8("/1"), () -> {}));
      report.add(
          label + "restoring a deleted directory, ms for each of its files",
          millis / size.count(sql, "/1"));
    }
  }

  private static void measureWriters(
      Rig rig, Database database, LargeVolume size, Effort effort, String label, Report report)
      throws Exception {
    Handle directory = size.directories(rig, effort).get(0);
    var written = new AtomicLong();
    var longest = new LongAccumulator(Math::max, 0);
    Clients.Task write =
        (mount, number) -> {
          long start = System.nanoTime();
          Load.putSmallFile(mount, directory, Load.newName());
          longest.accumulate(System.nanoTime() - start);
          written.incrementAndGet();
        };
    try (Clients clients = rig.clients(size.volume(), WRITERS)) {
      clients.rate(effort.time(TURN), write); // It warms the server up.
      double alone = clients.rate(effort.time(TURN), write);
      written.set(0);
      longest.reset();
      double seconds = clients.during(write, () -> fork(database, size));
      report.add(label + "a fork beside 4 writers, s", seconds);
      report.add(label + "their rate ÷ that without it", written.get() / seconds / alone);
      report.add(label + "their longest wait, ms", longest.get() / 1e6);
    }
  }

  private static double fork(Database database, LargeVolume size) throws Exception {
    var source = new Forks.Source(new VolumeName(size.volume()), null);
    var name = new VolumeName("fork" + Load.newName());
    var forks = new Forks(database, InstantSource.system());
    return Samples.seconds(
        () -> forks.create(name, source, "default", VolumeChange.NONE, (files, total) -> {}));
  }
}
