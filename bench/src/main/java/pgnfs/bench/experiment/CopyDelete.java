package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.SqlSession;
import pgnfs.bench.rig.Variant;

/**
 * Copies a file and deletes the copy, again and again. The server has a database to itself, in
 * which neither it nor PostgreSQL vacuums the contents unless told to.
 */
final class CopyDelete implements Experiment {
  private static final Variant NO_VACUUM =
      Variant.of("unvacuumed", "--vacuum-interval=off").apart();
  private static final int FILE_BYTES = 3_600_000;
  private static final int COPIES = 20;
  private static final String SIZE = "size ";
  private static final String TIME = "time ";

  @Override
  public String name() {
    return "copy-delete";
  }

  @Override
  public String question() {
    return "What do 20 copies and deletions of 3.6 MB leave behind, with and without VACUUM?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Server server = rig.lab().server(NO_VACUUM);
    Endpoint without = server.volume("copies").named("no VACUUM");
    Endpoint with = without.named("VACUUM after each");
    Endpoint ganesha = Ganesha.endpoint();
    Grid grid;
    try (SqlSession sql = server.sql()) {
      sql.run(
          "ALTER TABLE pgnfs_store.blob SET (autovacuum_enabled = off, toast.autovacuum_enabled = off)");
      grid =
          effort.compare(
              List.of(without, with, ganesha),
              side -> {
                if (side.equals(ganesha)) {
                  return copy(side, effort, number -> {});
                }
                server.vacuum();
                sql.run("VACUUM FULL pgnfs_store.blob");
                Map<String, Double> figures = new LinkedHashMap<>();
                Load.Step afterwards =
                    number -> {
                      if (side.equals(with)) {
                        server.vacuum();
                      }
                      long bytes = sql.number("SELECT pg_total_relation_size('pgnfs_store.blob')");
                      figures.put(SIZE + (number + 1), Load.mebibytes(bytes));
                    };
                figures.putAll(copy(side, effort, afterwards));
                return figures;
              });
    }
    Grid sizes = grid.part(SIZE);
    report.add(
        sizes.table(
            "The size of the blobs' table in MiB, the original included",
            "Copies deleted",
            Chart.lines("MiB", sizes.columns())));
    report.add(grid.part(TIME).table("The mean time of a step, in ms", "Step", null));
  }

  private static Map<String, Double> copy(Endpoint side, Effort effort, Load.Step afterwards)
      throws Exception {
    byte[] bytes = new byte[FILE_BYTES];
    ThreadLocalRandom.current().nextBytes(bytes);
    Contents contents = Contents.of(Bytes.wrap(bytes));
    long checksum = contents.checksum();
    int copies = Math.max(2, effort.count(COPIES));
    double copying = 0;
    double deleting = 0;
    try (Mount mount = side.mount()) {
      Handle directory = Load.newDirectory(mount);
      Handle original = mount.put(directory, "original", contents);
      for (int number = 0; number < copies; number++) {
        copying +=
            Samples.millis(
                () -> {
                  verify(mount.read(original) == checksum, "the original has changed");
                  mount.put(directory, "copy", contents);
                });
        verify(
            mount.read(mount.lookup(directory, "copy").orElseThrow()) == checksum,
            "the copy differs");
        deleting += Samples.millis(() -> mount.remove(directory, "copy"));
        afterwards.run(number);
      }
      mount.remove(directory, "original");
    }
    return ImmutableMap.of(TIME + "copy", copying / copies, TIME + "delete", deleting / copies);
  }
}
