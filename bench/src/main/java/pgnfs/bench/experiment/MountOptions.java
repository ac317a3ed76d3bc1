package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Ganesha;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Rig;
import pgnfs.testing.Relay;

/**
 * A full factorial design. In each of its 24 settings a file is written, flushed and read back. The
 * settings come in a new order in each turn, so that drift is not taken for a factor's effect.
 */
final class MountOptions implements Experiment {
  private static final int FILE_KIB = 8 * Load.KIB;
  private static final List<Integer> DELAYS = List.of(0, 7, 14);
  private static final List<Options> OPTIONS = options();

  private record Options(String version, boolean isSync, int transferKib) {
    String[] words() {
      int bytes = transferKib * Load.KIB;
      String sizes = "rsize=%d,wsize=%d".formatted(bytes, bytes);
      return (isSync ? "sync," + sizes : sizes).split(",");
    }
  }

  private record Setting(Options options, int delay) {
    @Override
    public String toString() {
      return "v%s %s %d KiB %d ms"
          .formatted(
              options.version(), options.isSync() ? "sync" : "async", options.transferKib(), delay);
    }
  }

  /** The step of one factor from a level to another. */
  private record Effect(String name, Function<Setting, Object> factor, Object from, Object to) {}

  private static final List<Effect> EFFECTS =
      List.of(
          new Effect("v4.2 ÷ v3", setting -> setting.options().version(), "3", "4.2"),
          new Effect("sync ÷ async", setting -> setting.options().isSync(), false, true),
          new Effect("1024 KiB ÷ 64 KiB", setting -> setting.options().transferKib(), 64, 1024),
          new Effect("7 ms ÷ 0 ms", Setting::delay, 0, 7),
          new Effect("14 ms ÷ 0 ms", Setting::delay, 0, 14));

  @Override
  public String name() {
    return "mount-options";
  }

  @Override
  public String question() {
    return "What do the version, sync, the transfer size and the client's distance each change?";
  }

  /** The median of five leaves out the cold round. */
  @Override
  public Effort effort() {
    return new Effort(1, 5, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Guest guest = rig.lab().guest();
    Path program = rig.lab().tools().compile("mount-bench");
    Grid grid = effort.compare(guest.servers(), server -> run(guest, server, program, effort));
    var effects = new Grid();
    for (String step : List.of("write", "read")) {
      Grid part = grid.part(step + ", MiB/s");
      for (Effect effect : EFFECTS) {
        for (String server : part.columns()) {
          effects.put(
              step + ": " + effect.name(),
              server,
              mean(part, server, effect, effect.to())
                  .over(mean(part, server, effect, effect.from())));
        }
      }
      List<String> servers = part.columns();
      part.divide(servers.get(0), Ganesha.NAME);
      report.add(
          part.table("MiB/s of each setting: " + step, "Setting", Chart.dots("MiB/s", servers)));
    }
    report.add(
        effects.table(
            "Each factor's effect, as a ratio of geometric means over the other factors",
            "Factor",
            Chart.dots("ratio of speeds", effects.columns())));
  }

  private static Map<String, Double> run(Guest guest, Endpoint server, Path program, Effort effort)
      throws IOException {
    Relay relay = guest.relay(server);
    Map<Setting, Map<String, Double>> found = new HashMap<>();
    for (Options options : shuffled(OPTIONS)) {
      try (Guest.Mounted mount = guest.mountFromAfar(server, options.version(), options.words())) {
        for (int delay : shuffled(DELAYS)) {
          relay.delay(Duration.ofMillis(delay));
          long before = relay.roundTrips();
          found.put(
              new Setting(options, delay), mount.run(program, "transfer", effort.count(FILE_KIB)));
          // NFSv4.2 would use the connection of an earlier mount, if that were still there.
          verify(relay.roundTrips() > before, "the mount has bypassed the relay");
        }
        relay.delay(Duration.ZERO);
      }
    }
    Map<String, Double> figures = new LinkedHashMap<>();
    settings()
        .forEach(
            setting ->
                requireNonNull(found.get(setting))
                    .forEach((step, rate) -> figures.put(step + setting, rate)));
    return figures;
  }

  private static Samples mean(Grid grid, String server, Effect effect, Object level) {
    return Samples.geometricMean(
        settings()
            .filter(setting -> effect.factor().apply(setting).equals(level))
            .map(setting -> grid.get(setting.toString(), server))
            .toList());
  }

  private static Stream<Setting> settings() {
    return OPTIONS.stream()
        .flatMap(options -> DELAYS.stream().map(delay -> new Setting(options, delay)));
  }

  private static List<Options> options() {
    List<Options> all = new ArrayList<>();
    for (String version : List.of("3", "4.2")) {
      for (boolean isSync : List.of(false, true)) {
        all.add(new Options(version, isSync, 64));
        all.add(new Options(version, isSync, 1024));
      }
    }
    return List.copyOf(all);
  }

  private static <T> List<T> shuffled(List<T> items) {
    List<T> copy = new ArrayList<>(items);
    Collections.shuffle(copy);
    return copy;
  }
}
