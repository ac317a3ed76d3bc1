package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The scripts in the directory {@code cases}. Each says in its first line what it needs. */
final class Cases {
  private static final Path DIRECTORY = Path.of("cases").toAbsolutePath();
  private static final Pattern NEED = Pattern.compile("Needs (.*)\\.$");

  private static final Map<String, String> NFS4J_LACKS =
      Map.of(
          "byte-names.sh", "names that are not UTF-8",
          "holes.sh", "SEEK, ALLOCATE and DEALLOCATE",
          "names-nodes.sh", "device files, and MKNOD in NFSv3");

  private Cases() {}

  static boolean suitsEngine(String name) {
    return Needs.ENGINE.equals("native") || !NFS4J_LACKS.containsKey(name);
  }

  /** Skips the test of a case that the engine under test cannot pass. */
  static void checkEngine(String name) {
    if (NFS4J_LACKS.containsKey(name)) {
      Needs.nativeEngine(NFS4J_LACKS.get(name));
    }
  }

  /**
   * Returns the cases that a mount can run with no help from the test.
   *
   * @param features what the mount has, in the cases' words: {@code locks}, {@code NFSv4.2}
   */
  static List<String> supportedWith(String... features) throws IOException {
    List<String> names = new ArrayList<>();
    try (Stream<Path> files = Files.list(DIRECTORY)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".sh")).sorted().toList()) {
        String summary = Files.readAllLines(file).get(0);
        Matcher need = NEED.matcher(summary);
        if (!summary.contains("RESTART")
            && (!need.find() || List.of(features).contains(need.group(1)))) {
          names.add(file.getFileName().toString());
        }
      }
    }
    return names;
  }

  /** Returns the command that runs a case in the current directory. */
  static String command(String name) {
    return "'%s' '%s'".formatted(DIRECTORY.resolve("run"), DIRECTORY.resolve(name));
  }
}
