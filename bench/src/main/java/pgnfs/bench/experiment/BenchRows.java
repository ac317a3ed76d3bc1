package pgnfs.bench.experiment;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Target;
import pgnfs.bench.rig.Choices;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Variant;

/**
 * The rows of nfs-bench, on each engine and on Ganesha.
 *
 * @param targets of the native engine's ratio to Ganesha
 */
record BenchRows(
    String name,
    String question,
    Variant variant,
    List<String> rows,
    double seconds,
    Map<String, Target> targets)
    implements Experiment {
  private static final Target TWO_WRITERS = new Target(1.3, 1.6);

  static BenchRows strict() {
    Map<String, Target> targets = new HashMap<>();
    set(targets, 1.5, 2.5, "small-file-16", "mkdir-rmdir-16", "getattr-16");
    set(targets, 1.4, 2.5, "page-read-16");
    set(targets, 1.0, 2.0, "sync-write-16");
    set(targets, 1.0, 1.5, "small-file-1", "stream-read", "list");
    set(targets, 0.9, 1.3, "getattr-1", "page-read-1");
    set(targets, 0.8, 1.2, "create-empty", "mkdir-rmdir-1");
    set(targets, 0.7, 1.5, "reread");
    set(targets, 0.65, 1.0, "sync-write-1");
    set(targets, 0.6, 1.0, "stream-write"); // PostgreSQL writes each byte twice.
    return new BenchRows(
        "nfs-bench",
        "How fast is each row of nfs-bench?",
        Variant.STRICT,
        NfsBench.ROWS,
        NfsBench.SECONDS,
        targets);
  }

  /** In a minute, the journal's batches and maintenance have to keep up. */
  static BenchRows lasting() {
    return new BenchRows(
        "nfs-bench-minute",
        "Do the rows that change something keep their speed for a minute?",
        Variant.STRICT,
        NfsBench.ROWS.stream().filter(row -> row.matches("(mkdir|small|sync).*-16?")).toList(),
        60,
        strict().targets());
  }

  /** Ganesha flushes neither creates nor mkdirs, so here they are compared like with like. */
  static BenchRows relaxed() {
    return new BenchRows(
        "nfs-bench-relaxed",
        "How fast are the rows that change something, with relaxed durability?",
        Variant.RELAXED,
        NfsBench.ROWS.stream().filter(row -> !row.matches(".*read.*|getattr.*|list")).toList(),
        NfsBench.SECONDS,
        Map.of());
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    List<Endpoint> sides = new ArrayList<>();
    if (lab.choices().engines().contains(Choices.OWN_ENGINE)) {
      sides.add(lab.server(variant).volume("rows"));
    }
    boolean hasTargets = !sides.isEmpty();
    for (String engine : lab.choices().engines()) {
      if (!engine.equals(Choices.OWN_ENGINE)) {
        sides.add(lab.server(variant.on(engine)).volume("rows").named(engine));
      }
    }
    Path otherJar = lab.choices().otherJar();
    if (otherJar != null) {
      sides.add(lab.server(variant.from(otherJar)).volume("rows").named("other build"));
    }
    sides.add(Ganesha.endpoint());
    List<String> wanted = lab.choices().rows().isEmpty() ? rows : lab.choices().rows();
    NfsBench bench = NfsBench.build(lab, effort, seconds);
    Grid grid = effort.compare(sides, side -> bench.run(side, wanted));
    report.add(
        Ratios.toGanesha(
            grid,
            "nfs-bench with " + variant.name() + " durability",
            "Row",
            row -> hasTargets ? targets.get(NfsBench.rowOf(row)) : null));
    if (hasTargets && wanted.containsAll(List.of("sync-write-1", "sync-write-2"))) {
      String side = sides.get(0).name();
      var gain = new Grid();
      gain.put(
          "sync-write-2 ÷ sync-write-1",
          side,
          grid.get("sync-write-2, op/s", side).over(grid.get("sync-write-1, op/s", side)),
          TWO_WRITERS);
      report.add(gain.table("What a second writer adds", "Ratio", null));
    }
  }

  private static void set(Map<String, Target> targets, double floor, double goal, String... rows) {
    for (String row : rows) {
      targets.put(row, new Target(floor, goal));
    }
  }
}
