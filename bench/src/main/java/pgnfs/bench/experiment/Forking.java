package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import pgnfs.admin.Catalog;
import pgnfs.admin.Forks;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;

/** Forks and looks into the past of two volumes, of which one has ten times the files. */
final class Forking implements Experiment {
  private static final int FILLERS = 64;
  private static final int WRITERS = 4;
  private static final int CHANGES = 10;
  private static final int QUERIES = 20;
  private static final Duration TURN = Duration.ofSeconds(3);

  /** A volume with as many directories as each has files. */
  private record Size(String volume, int files, double mostSeconds) {
    int width(Effort effort) {
      return Math.max(2, (int) Math.ceil(Math.sqrt(effort.count(files))));
    }
  }

  private static final List<Size> SIZES =
      List.of(new Size("100k", 100_000, 3), new Size("1m", 1_000_000, 25));

  @Override
  public String name() {
    return "forks";
  }

  @Override
  public String question() {
    return "What do a fork, a diff, the versions of a path and its restore cost as a volume grows?";
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    for (Size size : SIZES) {
      try (Database database = rig.database()) {
        if (new Catalog(database, InstantSource.system())
            .find(new VolumeName(size.volume()))
            .isEmpty()) {
          rig.createVolume(size.volume(), "--history=1h");
        }
      }
      List<Handle> directories = directories(rig, size, effort);
      try (Clients clients = rig.clients(size.volume(), FILLERS)) {
        Shelves.fill(
            clients,
            directories,
            directories.size(),
            (mount, directory, name) -> mount.put(directory, name, Contents.random(100)));
      }
    }
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    try (Database database = rig.database();
        SqlSession sql = rig.sql()) {
      for (Size size : SIZES) {
        String label = "%,d files: ".formatted(size.files());
        String blobs = "SELECT count(*) FROM pgnfs_store.blob";
        long before = sql.number(blobs);
        report.add(
            label + "a fork, s",
            Samples.take(2, () -> fork(database, size)),
            Bound.under(size.mostSeconds()));
        verify(sql.number(blobs) <= before, "a fork has stored contents again");
        measurePast(rig, database, size, effort, label, report);
        measureWriters(rig, database, size, effort, label, report);
      }
    }
  }

  private static void measurePast(
      Rig rig, Database database, Size size, Effort effort, String label, Report report)
      throws Exception {
    var admin = new VolumeAdmin(database, new VolumeName(size.volume()), InstantSource.system());
    String snapshot = "s" + Load.newName();
    admin.create(snapshot);
    List<Handle> directories = directories(rig, size, effort);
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
          label + "a diff of 10 changes, ms",
          Samples.take(QUERIES, () -> Samples.millis(diff)),
          Bound.under(100));
      report.add(
          label + "a file's versions, ms",
          Samples.take(QUERIES, () -> Samples.millis(versions)),
          Bound.under(100));
      sql.run("SELECT pgnfs.remove(?, '/1', recursive => true)", size.volume());
      double millis = Samples.millis(() -> admin.restore(snapshot, Bytes.utf8("/1"), () -> {}));
      report.add(
          label + "restoring a deleted directory, ms for each of its files",
          millis / directories.size());
    }
    admin.list().forEach(each -> admin.delete(each.name()));
  }

  private static void measureWriters(
      Rig rig, Database database, Size size, Effort effort, String label, Report report)
      throws Exception {
    Handle directory = directories(rig, size, effort).get(0);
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
      report.add(
          label + "their rate ÷ that without it",
          written.get() / seconds / alone,
          Bound.atLeast(0.5));
      report.add(label + "their longest wait, ms", longest.get() / 1e6, Bound.under(1000));
    }
  }

  private static double fork(Database database, Size size) throws Exception {
    var source = new Forks.Source(new VolumeName(size.volume()), null);
    var name = new VolumeName("fork" + Load.newName());
    var forks = new Forks(database, InstantSource.system());
    return Samples.seconds(
        () -> forks.create(name, source, "default", VolumeChange.NONE, (files, total) -> {}));
  }

  private static List<Handle> directories(Rig rig, Size size, Effort effort) throws IOException {
    try (Mount mount = rig.mount(size.volume())) {
      return Shelves.open(mount, size.width(effort));
    }
  }
}
