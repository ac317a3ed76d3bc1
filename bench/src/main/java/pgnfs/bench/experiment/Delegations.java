package pgnfs.bench.experiment;

import java.time.Duration;
import java.util.List;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;

/** The programs of bench/tools/delegations on a distant server. */
final class Delegations implements Experiment {
  private static final int HEADERS = 1000;
  private static final int MODULES = 300;
  private static final Duration DISTANCE = Duration.ofMillis(1);

  @Override
  public String name() {
    return "delegations";
  }

  @Override
  public String question() {
    return "What do delegations save a client that is 1 ms away?";
  }

  /** Each turn has a run that is not timed. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    Guest guest = lab.guest();
    String script = Tools.inProject("bench/tools/delegations").toString();
    String source = lab.tools().newDirectory().toString();
    String realWork = Tools.inProject("bench/tools/real-work").toString();
    Tools.run(List.of(realWork, "prepare", source, Integer.toString(effort.count(HEADERS)), "1"));
    Tools.run(List.of(script, "prepare", source, Integer.toString(effort.count(MODULES))));
    for (Endpoint server : guest.servers()) {
      try (Guest.Mounted mount = guest.mount(server, "4.2")) {
        mount.run(script, "fill", source);
      }
      guest.relay(server).delay(DISTANCE);
    }
    Grid grid =
        effort.compare(
            guest.servers(),
            server -> {
              try (Guest.Mounted mount = guest.mountFromAfar(server, "4.2")) {
                return mount.run(script, "again", source);
              }
            });
    for (Endpoint server : guest.servers()) {
      guest.relay(server).delay(Duration.ZERO);
      try (Guest.Mounted mount = guest.mount(server, "4.2")) {
        mount.run("rm", "-r", "project", "many");
      }
    }
    grid.divide(Ganesha.NAME, guest.servers().get(0).name());
    report.add(grid.table("Times of a second run on NFSv4.2, 1 ms away", "Program", null));
  }
}
