package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.util.List;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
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

  @Override
  public String name() {
    return "replication";
  }

  @Override
  public String question() {
    return "How long does a round of replication take as a volume grows?";
  }

  @Override
  public String database() {
    return LargeVolume.DATABASE;
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    try (Database from = rig.database();
        Database to = Database.open(rig.lab().database("copies"), 1)) {
      for (LargeVolume size : LargeVolume.BOTH) {
        size.fill(rig, effort);
        round(from, to, size);
      }
    }
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    DatabaseAddress copies = rig.lab().database("copies");
    try (Database from = rig.database();
        Database to = Database.open(copies, 1)) {
      for (LargeVolume size : LargeVolume.BOTH) {
        String label = size.label();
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
        report.add(label + "a round of --every, s", rounds.get("round"));
        report.add(label + "one round as a command, s", rounds.get("command"));
        verify(digest(from, size).equals(digest(to, size)), "the copy differs");
      }
    }
  }

  private static double afterChanges(Rig rig, LargeVolume size, Effort effort, Samples.Work round)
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

  private static Tally round(Database from, Database to, LargeVolume size) {
    var name = new VolumeName(size.volume());
    var tally = new Tally();
    new Replication(from, name, to, name, "default", note -> verify(false, "%s", note))
        .round(false, tally);
    return tally;
  }

  /** Sums up the volume's usage, and a directory that has changed with its contents. */
  private static String digest(Database database, LargeVolume size) {
    String query =
        """
        SELECT (SELECT (used_bytes, used_files)::text FROM log_end(volume_for(?, false)))
               || sum(hashtext(concat(path, mtime, md5(pgnfs.read_file(volume, path)))))
          FROM pgnfs.list(?, '/0')""";
    return database.administer(
        sql -> sql.one(query, row -> row.getString(1), size.volume(), size.volume()));
  }
}
