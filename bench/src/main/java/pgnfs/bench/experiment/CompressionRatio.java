package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.WebLog;

/** Stores the machine's own C headers, each as a file, and a {@link WebLog} under each setting. */
final class CompressionRatio implements Experiment {
  private static final Path HEADERS = Path.of("/usr/include");
  private static final int LOGS = 8;
  private static final int LOG_BYTES = 16 * Load.MIB;
  private static final int CLIENTS = 4;

  @Override
  public String name() {
    return "compression";
  }

  @Override
  public String question() {
    return "How much smaller are C headers and web logs stored?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    store(rig, report, "headers", headers(effort));
    store(rig, report, "logs", logs(effort));
  }

  private static void store(Rig rig, Report report, String kind, List<Contents> files)
      throws Exception {
    long size = files.stream().mapToLong(Contents::size).sum();
    for (String setting : List.of("auto", "zstd")) {
      String volume = kind + "-" + setting;
      Footprint footprint = Footprint.of(rig, volume, files, CLIENTS, "--compression=" + setting);
      String label = "The " + kind + " with " + setting;
      double ratio = (double) size / footprint.stored();
      if (setting.equals("zstd")) {
        report.add(label + ": size ÷ stored size", ratio, Bound.atLeast(4.5));
      } else {
        report.add(label + ": size ÷ stored size", ratio);
      }
      report.add(label + ": the database's growth ÷ size", (double) footprint.growth() / size);
    }
    report.note("The %s are %d files of %d bytes in all.".formatted(kind, files.size(), size));
  }

  private static List<Contents> headers(Effort effort) throws IOException {
    List<Path> paths;
    try (Stream<Path> all = Files.walk(HEADERS)) {
      paths =
          all.filter(
                  path ->
                      path.toString().endsWith(".h")
                          && Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS))
              .sorted()
              .toList();
    }
    verify(!paths.isEmpty(), "there are no headers in %s", HEADERS);
    List<Contents> files = new ArrayList<>();
    for (Path path : Iterables.limit(paths, effort.count(paths.size()))) {
      files.add(Contents.of(Bytes.wrap(Files.readAllBytes(path))));
    }
    return files;
  }

  private static List<Contents> logs(Effort effort) {
    var log = new WebLog();
    List<Contents> files = new ArrayList<>();
    for (int i = 0; i < LOGS; i++) {
      files.add(Contents.of(log.text(effort.count(LOG_BYTES))));
    }
    return files;
  }
}
