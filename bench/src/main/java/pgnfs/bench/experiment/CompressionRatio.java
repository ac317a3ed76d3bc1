package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.bench.rig.WebLog;

/** Stores the machine's own C headers, a {@link WebLog}, and copies of one file. */
final class CompressionRatio implements Experiment {
  private static final Path HEADERS = Path.of("/usr/include");
  private static final int LOGS = 8;
  private static final int LOG_BYTES = 16 * Load.MIB;
  private static final int COPIED_BYTES = 64 * Load.MIB;
  private static final int PAGE_BYTES = 8 * Load.KIB;
  private static final int CLIENTS = 4;
  private static final String DEDUP = "dedup";

  @Override
  public String name() {
    return "compression";
  }

  @Override
  public String question() {
    return "How much smaller are C headers, web logs and copies of one file stored?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    var grid = new Grid();
    store(rig, grid, "C headers", headers(effort), "auto", "zstd");
    store(rig, grid, "Web logs", logs(effort), "auto", "zstd");
    Contents file = Contents.random(effort.bytes(COPIED_BYTES));
    store(rig, grid, "Ten copies", Collections.nCopies(10, file), DEDUP);
    report.add(grid.table("How many times smaller files are stored", "Files", null));
  }

  /** Writes the files to a new volume with each setting, and reads each back. */
  private static void store(
      Rig rig, Grid grid, String kind, List<Contents> files, String... settings) throws Exception {
    double size = files.stream().mapToLong(Contents::size).sum();
    for (String setting : settings) {
      String volume = "v" + Load.newName();
      rig.createVolume(volume, setting.equals(DEDUP) ? "--dedup" : "--compression=" + setting);
      try (Clients clients = rig.clients(volume, CLIENTS);
          SqlSession sql = rig.sql()) {
        long before = sql.databaseBytes();
        clients.share(
            files.size(),
            (mount, number) -> {
              Handle file = mount.put(mount.root(), "f" + number, files.get(number));
              verify(mount.read(file) == files.get(number).checksum(), "a file has wrong contents");
            });
        // A few files may fit into the pages that are there.
        long growth = Math.max(PAGE_BYTES, sql.databaseBytes() - before);
        String row = kind + ", " + setting;
        grid.put(row, "Size ÷ stored size", Samples.of(size / rig.storedBytes(volume)));
        grid.put(row, "Size ÷ the database's growth", Samples.of(size / growth));
      }
    }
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
