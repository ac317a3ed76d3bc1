package pgnfs.bench.experiment;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Target;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;
import pgnfs.bench.rig.Variant;

/**
 * The programs of bench/tools/delegations on a distant server, and a file that two clients share.
 */
final class Delegations implements Experiment {
  private static final int HEADERS = 1000;
  private static final int MODULES = 300;
  private static final int TURNS = 100;
  private static final Duration DISTANCE = Duration.ofMillis(1);
  private static final Target GREP = new Target(2.0, 2.0);
  private static final Target OTHERS = new Target(1.0, 2.0);
  private static final String THIS_BUILD = "pgnfs";
  private static final String OTHER_BUILD = "other build";

  @Override
  public String name() {
    return "delegations";
  }

  @Override
  public String question() {
    return "What do delegations save a client that is 1 ms away, and cost two that share a file?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    measureRepeats(rig.lab(), effort, report);
    measureSharing(rig.lab(), effort, report);
  }

  private static void measureRepeats(Lab lab, Effort effort, Report report) throws Exception {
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
    grid.divide(
        Ganesha.NAME, guest.servers().get(0).name(), row -> row.startsWith("grep") ? GREP : OTHERS);
    report.add(grid.table("Times of a second run on NFSv4.2, 1 ms away", "Program", null));
  }

  private static void measureSharing(Lab lab, Effort effort, Report report) throws Exception {
    Map<String, Variant> builds = new LinkedHashMap<>(Map.of(THIS_BUILD, Variant.STRICT));
    Path otherJar = lab.choices().otherJar();
    if (otherJar != null) {
      builds.put(OTHER_BUILD, Variant.STRICT.from(otherJar));
    }
    Map<String, List<Guest.Mounted>> mounts = new LinkedHashMap<>();
    for (var build : builds.entrySet()) {
      Endpoint server = lab.server(build.getValue()).volume("shared");
      mounts.put(
          build.getKey(),
          List.of(
              lab.guestOf(server).mount(server, "4.2"), lab.guestOf(server).mount(server, "4.2")));
    }
    Grid grid =
        effort.compare(
            List.copyOf(builds.keySet()),
            build -> takeTurns(requireNonNull(mounts.get(build)), 2 * effort.count(TURNS)));
    if (otherJar != null) {
      grid.divide(THIS_BUILD, OTHER_BUILD, row -> Target.floor(0.8));
    }
    report.add(grid.table("Two clients that read and write one file in turns", "Figure", null));
  }

  private static Map<String, Double> takeTurns(List<Guest.Mounted> clients, int turns)
      throws Exception {
    // A new file, so that the server has yet to learn that it is shared.
    clients.get(0).run("sh", "-c", "rm -f shared; echo 0 >shared");
    double seconds = 0;
    for (int turn = 0; turn < turns; turn++) {
      String script = "read -r n <shared; [ $n = %d ]; echo $((n + 1)) >shared".formatted(turn);
      seconds += clients.get((turn + 1) % 2).time(script);
    }
    return Map.of("Turns/s", turns / seconds);
  }
}
