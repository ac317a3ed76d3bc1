package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Samples;
import pgnfs.cli.PgnfsCommand;
import pgnfs.launch.Child;

/** Measures the time and the peak memory of a command, or of work in an SQL session. */
public final class Meter {
  /** A figure is 0 if it is unknown, as memory is without Linux's /proc. */
  public record Cost(double millis, double cpuMillis, long peakBytes) {}

  /** A command that has succeeded, and what it printed on both its streams. */
  public record Run(Cost cost, String output) {}

  private static final Path SELF = Path.of("/proc/self");

  private final String url;
  private final Path dataDirectory;

  Meter(String url, Path dataDirectory) {
    this.url = url;
    this.dataDirectory = dataDirectory;
  }

  /**
   * Measures the fastest of some repeats. The session must be new, as a peak cannot be reset.
   *
   * <p>The backend's peak of resident memory would count the shared buffers that it has touched.
   * Its address space has all of those from the start, so what that grows by is private.
   */
  public static Cost backend(SqlSession sql, int repeats, Samples.Work work) throws Exception {
    Path process = processOf(sql);
    long notPrivate = bytes(process, "VmSize") - bytes(process, "RssAnon");
    double millis = Double.MAX_VALUE;
    double cpuMillis = Double.MAX_VALUE;
    for (int i = 0; i < repeats; i++) {
      double before = cpuMillis(process);
      millis = Math.min(millis, Samples.millis(work));
      cpuMillis = Math.min(cpuMillis, cpuMillis(process) - before);
    }
    return new Cost(millis, cpuMillis, bytes(process, "VmPeak") - notPrivate);
  }

  /** Runs a command in this process, which is quick, and tells nothing of its memory. */
  public Run here(List<String> command) throws Exception {
    List<String> arguments = new ArrayList<>(command);
    arguments.add("--database=" + url);
    return run(arguments);
  }

  /** Runs a command in a new process, after another that loads the classes and is not timed. */
  public Run inChild(List<String> warmUp, List<String> command, Path scratch) throws IOException {
    List<String> line = new ArrayList<>(Tools.java());
    line.addAll(List.of("-XX:TieredStopAtLevel=1", Meter.class.getName()));
    line.add(String.valueOf(warmUp.size()));
    line.addAll(warmUp);
    line.addAll(command);
    Map<String, String> variables =
        needsDirectory(command)
            ? Map.of("PGNFS_DATA_DIR", dataDirectory.toString())
            : Map.of("PGNFS_DATABASE", url);
    try (var child =
        new Child(new ProcessBuilder(line), variables, scratch).within(Pgnfs.PATIENCE)) {
      child.finish().succeeded();
      List<String> parts = Splitter.on('\n').limit(3).splitToList(child.out());
      var cost = new Cost(Double.parseDouble(parts.get(0)), 0, Long.parseLong(parts.get(1)));
      return new Run(cost, parts.get(2));
    }
  }

  /** Such a command opens the embedded database, which this process cannot do a second time. */
  public static boolean needsDirectory(List<String> command) {
    return command.get(0).equals("backup");
  }

  /** The child of {@link #inChild}. */
  public static void main(String[] arguments) throws Exception {
    List<String> all = List.of(arguments);
    int end = 1 + Integer.parseInt(arguments[0]);
    run(all.subList(1, end));
    Run run = run(all.subList(end, all.size()));
    System.out.print(run.cost().millis() + "\n" + bytes(SELF, "VmHWM") + "\n" + run.output());
    System.out.flush();
    System.exit(0);
  }

  private static Run run(List<String> command) throws Exception {
    PrintStream out = System.out;
    PrintStream err = System.err;
    var output = new ByteArrayOutputStream();
    try (var both = new PrintStream(output, true, UTF_8)) {
      System.setOut(both);
      System.setErr(both);
      long start = System.nanoTime();
      int status = PgnfsCommand.run(command.toArray(String[]::new));
      var cost = new Cost((System.nanoTime() - start) / 1e6, 0, 0);
      verify(status == 0, "pgnfs %s failed: %s", command.get(0), output);
      return new Run(cost, output.toString(UTF_8));
    } finally {
      System.setOut(out);
      System.setErr(err);
    }
  }

  private static Path processOf(SqlSession sql) throws SQLException {
    return SELF.resolveSibling(String.valueOf(sql.number("SELECT pg_backend_pid()")));
  }

  private static long bytes(Path process, String field) throws IOException {
    Path status = process.resolve("status");
    return !Files.exists(status)
        ? 0
        : Files.readAllLines(status).stream()
            .filter(line -> line.startsWith(field + ":"))
            .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
            .sum();
  }

  private static double cpuMillis(Path process) throws IOException {
    Path counters = process.resolve("schedstat");
    return !Files.exists(counters)
        ? 0
        : Long.parseLong(Splitter.on(' ').splitToList(Files.readString(counters)).get(0)) / 1e6;
  }
}
