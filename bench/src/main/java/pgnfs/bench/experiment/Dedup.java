package pgnfs.bench.experiment;

import java.util.Collections;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;

/** Writes one file of random bytes ten times over, as {@code cp} from another disk would. */
final class Dedup implements Experiment {
  private static final int SIZE = 64 * Load.MIB;
  private static final int COPIES = 10;

  @Override
  public String name() {
    return "dedup";
  }

  @Override
  public String question() {
    return "What do ten copies of a file of 64 MiB take in a volume with --dedup?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    copy(rig, effort, report, "one after another", 1);
    copy(rig, effort, report, "all at once", COPIES);
  }

  private static void copy(Rig rig, Effort effort, Report report, String how, int writers)
      throws Exception {
    Contents file = Contents.random(effort.bytes(SIZE));
    Footprint footprint =
        Footprint.of(
            rig, "copies-" + writers, Collections.nCopies(COPIES, file), writers, "--dedup");
    report.add(
        "Written " + how + ": stored size ÷ one file",
        (double) footprint.stored() / file.size(),
        Bound.under(1.1));
    report.add(
        "Written " + how + ": the database's growth ÷ one file",
        (double) footprint.growth() / file.size());
  }
}
