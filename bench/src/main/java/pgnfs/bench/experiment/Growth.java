package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.figure.Table;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.Variant;

/**
 * One client's calls on volumes of 100,000 and 1,000,000 files, in directories of 1,000. Each has a
 * server and a database to itself, so that the smaller one has smaller indexes too. They are
 * compared once both have been listed whole, and then with empty caches.
 */
final class Growth implements Experiment {
  static final Variant SMALL = Variant.of("smaller").withHeap("1g").apart();

  private static final Variant LARGE = Variant.of("larger").withHeap("1g").apart();
  private static final int SMALL_DIRECTORIES = 100;
  private static final int FILES_PER_DIRECTORY = 1000;
  private static final int BUSY_DIRECTORIES = 5;
  private static final int COLD_DIRECTORIES = 50;
  private static final int FILLERS = 64;
  private static final Duration TURN = Duration.ofSeconds(1);

  /** Twice the caches, so that the peak of memory is that of a server in use. */
  private static final long STREAMED_BYTES = 512 * Load.MIB;

  private record Side(String name, Server server, List<Handle> directories, int width) {
    Endpoint volume() throws IOException {
      return server.volume("growth");
    }

    Handle anyOfFirst(int count) {
      return directories.get(
          ThreadLocalRandom.current().nextInt(Math.min(count, directories.size())));
    }

    Handle any() {
      return anyOfFirst(directories.size());
    }

    void find(Mount mount, Handle directory) throws IOException {
      String file = Integer.toString(ThreadLocalRandom.current().nextInt(width));
      verify(mount.lookup(directory, file).isPresent(), "a file is missing");
    }

    /** Gives a directory its empty files, unless it has its last. */
    void fill(Mount mount, Handle directory) throws IOException {
      if (mount.lookup(directory, Integer.toString(width - 1)).isEmpty()) {
        for (int file = 0; file < width; file++) {
          mount.create(directory, Integer.toString(file));
        }
      }
    }

    void list(Mount mount, Handle directory) throws IOException {
      verify(mount.countEntries(directory) == width, "a listing is wrong");
    }

    @Override
    public String toString() {
      return name;
    }
  }

  @Override
  public String name() {
    return "growth";
  }

  @Override
  public String question() {
    return "From 100,000 files to 1,000,000, what happens to speed, memory and the time to start?";
  }

  @Override
  public void fill(Rig rig, Effort effort) throws Exception {
    for (Side side : sides(rig, effort)) {
      try (Clients clients = side.volume().clients(FILLERS)) {
        clients.share(
            side.directories().size(),
            (mount, number) -> side.fill(mount, side.directories().get(number)));
      }
    }
  }

  /** Filling has warmed the servers up. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    List<Side> sides = sides(rig, effort);
    for (Side side : sides) {
      try (Mount mount = side.volume().mount()) {
        for (Handle directory : side.directories()) {
          side.list(mount, directory);
        }
      }
    }
    report.add(table("in use", effort.compare(sides, side -> work(side, effort)), sides));
    report.add(
        table("with empty caches", effort.compare(sides, side -> cold(side, effort)), sides));
    for (Side side : sides) {
      Contents stream = Contents.random(effort.bytes(STREAMED_BYTES));
      try (Mount mount = side.volume().mount()) {
        verify(
            mount.read(mount.put(mount.root(), "stream", stream)) == stream.checksum(),
            "a file has wrong contents");
      }
      report.add(
          side + ": peak resident memory, GiB", (double) side.server().peakBytes() / Load.GIB);
      report.add(
          side + ": from the start to the first look-up, s",
          Samples.take(effort.repeats(), () -> restart(side)));
    }
  }

  private static Map<String, Double> work(Side side, Effort effort) throws Exception {
    ImmutableMap<String, Clients.Task> operations =
        ImmutableMap.of(
            "look up, in 5 directories",
            (mount, i) -> side.find(mount, side.anyOfFirst(BUSY_DIRECTORIES)),
            "list a directory",
            (mount, i) -> side.list(mount, side.any()),
            "look up, anywhere",
            (mount, i) -> side.find(mount, side.any()),
            "write and remove 4 KiB",
            (mount, i) -> {
              Handle directory = side.any();
              Load.putSmallFile(mount, directory, "new");
              mount.remove(directory, "new");
            },
            "mkdir and rmdir",
            (mount, i) -> {
              Handle directory = side.any();
              mount.makeDirectory(directory, "new");
              mount.removeDirectory(directory, "new");
            },
            "rename and back",
            (mount, i) -> {
              Handle from = side.any();
              Handle to = side.any();
              mount.rename(from, "0", to, "new");
              mount.rename(to, "new", from, "0");
            });
    Map<String, Double> rates = new LinkedHashMap<>();
    try (Clients client = side.volume().clients(1)) {
      for (var operation : operations.entrySet()) {
        rates.put(operation.getKey(), client.rate(effort.time(TURN), operation.getValue()));
      }
    }
    return rates;
  }

  private static Map<String, Double> cold(Side side, Effort effort) throws Exception {
    try (Clients client = side.volume().clients(1)) {
      side.server().dropCaches();
      double lookUps = client.rate(effort.time(TURN), (mount, i) -> side.find(mount, side.any()));
      side.server().dropCaches();
      List<Handle> directories = new ArrayList<>(side.directories());
      Collections.shuffle(directories);
      // No directory comes twice, or the smaller volume's would be cached by then.
      List<Handle> some = directories.subList(0, Math.min(directories.size(), COLD_DIRECTORIES));
      double seconds =
          Samples.seconds(
              () -> client.share(some.size(), (mount, i) -> side.list(mount, some.get(i))));
      return ImmutableMap.of(
          "look up, anywhere", lookUps, "list a directory", some.size() / seconds);
    }
  }

  private static Table table(String state, Grid grid, List<Side> sides) {
    String ratio = grid.divide(sides.get(1).name(), sides.get(0).name());
    return grid.table(
        "One client's operations a second with -Xmx1g, " + state,
        "Operation",
        Chart.dots("ratio of speeds", List.of(ratio)));
  }

  private static double restart(Side side) throws Exception {
    side.server().stop();
    return Samples.seconds(
        () -> {
          side.server().start();
          try (Mount mount = side.volume().mount()) {
            side.find(mount, side.any());
          }
        });
  }

  private static List<Side> sides(Rig rig, Effort effort) throws Exception {
    // Below scale 1 the directories get both fewer and smaller.
    var each = new Effort(Math.sqrt(effort.scale()), effort.repeats(), effort.warmUps());
    int directories = each.count(SMALL_DIRECTORIES);
    int width = each.count(FILES_PER_DIRECTORY);
    return List.of(
        side(rig.lab().server(SMALL), directories, width),
        side(rig.lab().server(LARGE), 10 * directories, width));
  }

  private static Side side(Server server, int directories, int width) throws IOException {
    try (Mount mount = server.volume("growth").mount()) {
      return new Side(
          String.format(Locale.ROOT, "%,d files", directories * width),
          server,
          Load.numberedDirectories(mount, directories),
          width);
    }
  }
}
