package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The project's scripts and C programs, and a directory for what is built from them. */
public final class Tools implements AutoCloseable {
  private final Path scratch = Files.createTempDirectory("pgnfs-bench-tools");
  private final Map<List<String>, Path> built = new HashMap<>();

  Tools() throws IOException {}

  /** Returns a file of the source tree that these classes were built in. */
  public static Path inProject(String path) {
    try {
      Path classes =
          Path.of(Tools.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      return classes.resolve("../../..").resolve(path).normalize();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The command that starts this Java, with this class path. */
  public static List<String> java() {
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-cp",
        System.getProperty("java.class.path"));
  }

  /** Runs a program, which must succeed, and returns the lines that it printed. */
  public static List<String> run(List<String> command) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    process.getOutputStream().close();
    List<String> lines = process.inputReader(StandardCharsets.UTF_8).lines().toList();
    if (process.waitFor() != 0) {
      throw new IOException(String.join(" ", command) + " failed");
    }
    return lines;
  }

  /**
   * Reads lines of a row, a figure and a unit, with tabs between, as the figures of "ROW, UNIT".
   */
  public static Map<String, Double> figures(List<String> lines) {
    Map<String, Double> figures = new LinkedHashMap<>();
    for (String line : lines) {
      List<String> fields = Splitter.on('\t').splitToList(line);
      verify(fields.size() == 3, "not a figure: %s", line);
      figures.put(fields.get(0) + ", " + fields.get(2), Double.valueOf(fields.get(1)));
    }
    return figures;
  }

  /** Compiles a program of bench/tools, once for the same flags. */
  public Path compile(String name, String... flags) throws IOException, InterruptedException {
    List<String> key = Lists.asList(name, flags);
    Path program = built.get(key);
    if (program == null) {
      program = newDirectory().resolve(name);
      List<String> command = new ArrayList<>(List.of("cc", "-O2", "-o", program.toString()));
      command.add(inProject("bench/tools/" + name + ".c").toString());
      command.addAll(List.of(flags));
      run(command);
      built.put(key, program);
    }
    return program;
  }

  public Path newDirectory() throws IOException {
    return Files.createTempDirectory(scratch, "");
  }

  @Override
  public void close() throws IOException {
    MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
  }
}
