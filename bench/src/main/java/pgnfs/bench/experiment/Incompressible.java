package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;

/** One client writes files of random bytes, in turn to a volume with each compression setting. */
final class Incompressible implements Experiment {
  private static final int SIZE = 64 * Load.MIB;
  private static final String OFF = "off";
  private static final ImmutableList<String> COMPRESSING = ImmutableList.of("auto", "zstd");

  @Override
  public String name() {
    return "incompressible";
  }

  @Override
  public String question() {
    return "What does compression cost for files of 64 MiB that do not compress?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Contents file = Contents.random(effort.bytes(SIZE));
    List<Rounds.Side> sides = new ArrayList<>();
    for (String setting : Iterables.concat(List.of(OFF), COMPRESSING)) {
      rig.createVolume("random-" + setting, "--compression=" + setting);
      sides.add(turn -> turn.note(setting, write(rig, "random-" + setting, file)));
    }
    Rounds rounds = effort.alternate(sides);
    report.add("Writing with off, MiB/s", rounds.get(OFF));
    for (String setting : COMPRESSING) {
      report.add(
          "Writing with " + setting + " ÷ with off",
          rounds.get(setting).over(rounds.get(OFF)),
          Bound.atLeast(0.9));
    }
  }

  private static double write(Rig rig, String volume, Contents file) throws Exception {
    try (Mount mount = rig.mount(volume)) {
      String name = Load.newName();
      double seconds = Samples.seconds(() -> mount.put(mount.root(), name, file));
      verify(
          mount.read(mount.lookup(mount.root(), name).orElseThrow()) == file.checksum(),
          "a file has wrong contents");
      return Load.mebibytes(file.size()) / seconds;
    }
  }
}
