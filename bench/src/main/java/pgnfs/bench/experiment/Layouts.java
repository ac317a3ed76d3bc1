package pgnfs.bench.experiment;

import java.sql.SQLException;
import java.util.List;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.layout.Blobs;
import pgnfs.bench.layout.Chunks;
import pgnfs.bench.layout.Scratch;
import pgnfs.bench.layout.Store;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.model.Chunk;

/** {@link FileSets} through JDBC alone, on pgnfs's tables and on two older designs. */
final class Layouts implements Experiment {
  private enum Layout {
    BLOBS("blobs and extents"),
    CHUNKS("one table of chunks"),
    TABLES("a table per file");

    private final String label;

    Layout(String label) {
      this.label = label;
    }

    Store in(Scratch scratch) throws SQLException {
      return switch (this) {
        case BLOBS -> new Blobs(scratch, Chunk.SIZE);
        case CHUNKS -> Chunks.inOneTable(scratch);
        case TABLES -> Chunks.inTablePerFile(scratch);
      };
    }

    @Override
    public String toString() {
      return label;
    }
  }

  @Override
  public String name() {
    return "layouts";
  }

  @Override
  public String question() {
    return "Are blobs faster than one table of 8 KiB chunks, or than a table per file?";
  }

  /** The work is PostgreSQL's, and needs no warming up. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Grid grid =
        effort.compare(
            List.of(Layout.values()),
            layout -> {
              try (var scratch = new Scratch(rig.lab().address())) {
                return FileSets.run(layout.in(scratch), effort);
              }
            });
    report.add(
        grid.table(
            "Files a second through JDBC, by layout",
            "Step",
            Chart.dots("files/s", grid.columns())));
  }
}
