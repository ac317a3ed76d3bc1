package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.util.List;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.replica.Replication;
import pgnfs.replica.Tally;

/**
 * Rounds of replication with a few changes, for two volumes of which one has ten times the files.
 */
final class Replicating implements Experiment {
  private static final int CHANGES = 10;

  /** A volume with as many directories as each has files. */
  private record Size(String volume, int files, double mostSeconds) {
    int width(Effort effort) {
      return Math.max(CHANGES, (int) Math.ceil(Math.sqrt(effort.count(files))));
    }
  }

  private static final List<Size> SIZES =
      List.of(new Size("original-100k", 100_000, 2), new Size("original-1m", 1_000_000, 1));

  @Override
  public String name() {
    return "replication";
  }

  @Override
  public String question() {
    return "How long does a round of replication take as a volume grows?";
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    try (Database from = rig.database();
        Database to = Database.open(rig.lab().database("copies"), 1);
        SqlSession sql = rig.sql()) {
      for (Size size : SIZES) {
        new Catalog(from, from.clock())
            .create(new VolumeName(size.volume()), NewVolume.openToAll("default"));
        long present = sql.number("SELECT count(*) FROM pgnfs.list(?, '/')", size.volume());
        if (present == 0) {
          sql.run(
              "SELECT pgnfs.write_text(?, '/0/' || n, 'file ' || n) FROM generate_series(1, ?) n",
              size.volume(),
              size.width(effort));
        }
        for (long i = Math.max(1, present); i < size.width(effort); i++) {
          sql.run("SELECT pgnfs.copy(?, '/0', ?)", size.volume(), "/" + i);
        }
        round(from, to, size);
      }
    }
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    DatabaseAddress copies = rig.lab().database("copies");
    try (Database from = rig.database();
        Database to = Database.open(copies, 1)) {
      for (Size size : SIZES) {
        String label = "%,d files: ".formatted(size.files());
        Samples.Work running =
            () -> verify(round(from, to, size).bytes() > 0, "no contents were sent");
        Samples.Work command =
            () ->
                Mirroring.pgnfs(
                    rig, "replicate", size.volume(), "--to=" + copies.urlWithPassword());
        Rounds rounds =
            effort.alternate(
                List.of(
                    turn -> turn.note("round", afterChanges(rig, size, effort, running)),
                    turn -> turn.note("command", afterChanges(rig, size, effort, command))));
        report.add(
            label + "a round of --every, s", rounds.get("round"), Bound.under(size.mostSeconds()));
        report.add(label + "one round as a command, s", rounds.get("command"));
        verify(digest(from, size).equals(digest(to, size)), "the copy differs");
      }
    }
  }

  private static double afterChanges(Rig rig, Size size, Effort effort, Samples.Work round)
      throws Exception {
    try (Mount mount = rig.mount(size.volume())) {
      for (int i = 0; i < CHANGES; i++) {
        Handle directory =
            mount
                .lookup(mount.root(), Integer.toString(i * size.width(effort) / CHANGES))
                .orElseThrow();
        Load.putSmallFile(mount, directory, i % 2 == 0 ? "1" : Load.newName());
      }
    }
    return Samples.seconds(round);
  }

  private static Tally round(Database from, Database to, Size size) {
    var name = new VolumeName(size.volume());
    var tally = new Tally();
    new Replication(from, name, to, name, "default", note -> verify(false, "%s", note))
        .round(false, tally);
    return tally;
  }

  /** Sums up the volume's usage, and a directory that has changed with its contents. */
  private static String digest(Database database, Size size) {
    String query =
        """
        SELECT (SELECT (used_bytes, used_files)::text FROM log_end(volume_for(?, false)))
               || sum(hashtext(concat(path, mtime, md5(pgnfs.read_file(volume, path)))))
          FROM pgnfs.list(?, '/0')""";
    return database.administer(
        sql -> sql.one(query, row -> row.getString(1), size.volume(), size.volume()));
  }
}
