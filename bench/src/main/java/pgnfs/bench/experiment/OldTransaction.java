package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.time.Duration;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * Creates files beside a transaction that keeps PostgreSQL from removing any old row. One client
 * creates in one directory without a pause, so each file is a commit and a new version of one row.
 */
final class OldTransaction implements Experiment {
  private static final String VOLUME = "creates";
  private static final Duration SLICE = Duration.ofSeconds(5);
  private static final int HELD_SLICES = 60;

  /** For warming up, for each reference, and for the end of the five minutes. */
  private static final int FEW_SLICES = 5;

  @Override
  public String name() {
    return "old-transaction";
  }

  @Override
  public String question() {
    return "Do creates slow down while another transaction stays open for five minutes?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.createVolume(VOLUME);
    try (Clients client = rig.clients(VOLUME, 1);
        SqlSession old = rig.sql()) {
      Samples.Trial slice =
          () ->
              client.rate(
                  effort.time(SLICE),
                  (mount, number) -> mount.create(mount.root(), Load.newName()));
      Samples.take(FEW_SLICES, slice);
      Samples before = Samples.take(FEW_SLICES, slice);

      old.run("BEGIN ISOLATION LEVEL REPEATABLE READ");
      long id = old.number("SELECT txid_current()");
      Samples held = Samples.take(HELD_SLICES, slice);
      verify(old.number("SELECT txid_current()") == id, "the transaction did not stay open");
      old.run("ROLLBACK");
      Samples after = Samples.take(FEW_SLICES, slice);

      report.add("Creates before it, files/s", before);
      report.add("While it is open ÷ before", held.over(before.median()), Bound.atLeast(0.7));
      report.add(
          "In its last 25 s ÷ before",
          held.slice(HELD_SLICES - FEW_SLICES, HELD_SLICES).over(before.median()),
          Bound.atLeast(0.7));
      report.add("After it ÷ before", after.over(before.median()));
      report.series("Files/s while it is open", held);
    }
  }
}
