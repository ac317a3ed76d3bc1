package pgnfs.bench.experiment;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Choices;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Lab;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Variant;

/** Rows of nfs-bench, on each engine and on Ganesha. */
record BenchRows(
    String name, String question, Variant variant, List<String> rows, double seconds, Effort effort)
    implements Experiment {
  /** The compiler is still at work in the second round. */
  static BenchRows strict() {
    return new BenchRows(
        "nfs-bench",
        "How fast is each row of nfs-bench?",
        Variant.STRICT,
        NfsBench.ROWS,
        NfsBench.SECONDS,
        new Effort(1, 3, 2));
  }

  /** In half a minute, the journal's batches and maintenance have to keep up. */
  static BenchRows lasting() {
    return new BenchRows(
        "nfs-bench-sustained",
        "Do stable overwrites keep their speed for half a minute?",
        Variant.STRICT,
        List.of("sync-write-16"),
        30,
        new Effort(1, 1, 0));
  }

  /** Ganesha flushes neither creates nor mkdirs, so here they are compared like with like. */
  static BenchRows relaxed() {
    return new BenchRows(
        "nfs-bench-relaxed",
        "How fast are creates and mkdirs with relaxed durability?",
        Variant.RELAXED,
        List.of("create-empty", "mkdir-rmdir-1"),
        NfsBench.SECONDS,
        new Effort(1, 3, 1));
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Lab lab = rig.lab();
    List<Endpoint> sides = new ArrayList<>();
    for (String engine : lab.choices().engines()) {
      sides.add(
          engine.equals(Choices.OWN_ENGINE)
              ? lab.server(variant).volume("rows")
              : lab.server(variant.on(engine)).volume("rows").named(engine));
    }
    Path otherJar = lab.choices().otherJar();
    if (otherJar != null) {
      sides.add(lab.server(variant.from(otherJar)).volume("rows").named("other build"));
    }
    sides.add(Ganesha.endpoint());
    List<String> wanted = lab.choices().rows().isEmpty() ? rows : lab.choices().rows();
    NfsBench bench = NfsBench.build(lab, effort, seconds);
    Grid grid = effort.compare(sides, side -> bench.run(side, wanted));
    report.add(Ratios.toGanesha(grid, "nfs-bench with " + variant.name() + " durability", "Row"));
  }
}
