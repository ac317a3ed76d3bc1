package pgnfs.bench.experiment;

import java.nio.file.Path;
import java.util.List;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Rig;

/** The workloads of Connectathon's basic tests, as bench/tools/mount-bench.c does them. */
final class BasicCalls implements Experiment {
  @Override
  public String name() {
    return "basic-calls";
  }

  @Override
  public String question() {
    return "How fast are the workloads of Connectathon's basic tests on a kernel mount?";
  }

  /** The median leaves out the cold round. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Guest guest = rig.lab().guest();
    Path program = rig.lab().tools().compile("mount-bench");
    for (String version : List.of("3", "4.2")) {
      Grid grid =
          effort.compare(
              guest.servers(),
              server -> {
                try (Guest.Mounted mount = guest.mount(server, version)) {
                  return mount.run(program, "basic", effort.scale());
                }
              });
      report.add(Ratios.toGanesha(grid, "Basic calls on NFSv" + version, "Workload"));
    }
  }
}
