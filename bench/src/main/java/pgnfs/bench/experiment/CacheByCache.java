package pgnfs.bench.experiment;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.layout.Store;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Variant;

/** {@link FileSets} over NFSv3, with no cache and then with one more at a time. */
final class CacheByCache implements Experiment {
  private static final String NO_NAMES = "--name-cache-size=off";
  private static final String NO_DATA = "--data-cache-size=off";
  private static final ImmutableMap<String, Variant> VARIANTS =
      ImmutableMap.of(
          "no cache", Variant.of("uncached", "--cache-size=off"),
          "attributes", Variant.of("attributes", NO_NAMES, NO_DATA),
          "and names", Variant.of("names", NO_DATA),
          "and data", Variant.STRICT);

  /** Finds a file by its name for each read, as a program would. */
  private record Directory(Mount mount, Handle handle) implements Store {
    @Override
    public void write(int file, Bytes contents) throws IOException {
      mount.put(handle, Integer.toString(file), Contents.of(contents));
    }

    @Override
    public int read(int file) throws IOException {
      return (int) mount.read(mount.lookup(handle, Integer.toString(file)).orElseThrow());
    }

    @Override
    public void delete(int file) throws IOException {
      mount.remove(handle, Integer.toString(file));
    }
  }

  @Override
  public String name() {
    return "caches";
  }

  @Override
  public String question() {
    return "What does each cache add, for files of 8, 80 and 800 KB?";
  }

  /** The median leaves out the cold round. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    List<Endpoint> sides = new ArrayList<>();
    for (var variant : VARIANTS.entrySet()) {
      sides.add(rig.lab().server(variant.getValue()).volume("sets").named(variant.getKey()));
    }
    sides.add(Ganesha.endpoint());
    Grid grid =
        effort.compare(
            sides,
            side -> {
              try (Mount mount = side.mount()) {
                return FileSets.run(new Directory(mount, Load.newDirectory(mount)), effort);
              }
            });
    report.add(
        grid.table(
            "Files a second, by the caches that are on",
            "Step",
            Chart.dots("files/s", grid.columns())));
  }
}
