package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import pgnfs.testing.Docker;

/** What a test needs from the machine. Without it the test says so, and is skipped. */
final class Needs {
  /** The engine under test, which the Maven profile nfs4j changes. */
  static final String ENGINE = System.getProperty("pgnfs.engine", "native");

  private static final int NOBODY = 65_534;
  private static final boolean SKIP_NOTHING = System.getenv("PGNFS_TEST_SKIP_NOTHING") != null;
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  private Needs() {}

  static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  /** Returns what to put before a command that must not run as root. */
  static List<String> unprivileged() {
    return isRoot()
        ? List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups")
        : List.of();
  }

  /** Makes a file that of the user of {@link #unprivileged}. */
  static Path giveAway(Path file) throws IOException {
    return isRoot() ? Files.setAttribute(file, "unix:uid", NOBODY) : file;
  }

  static void root() {
    that(isRoot(), "root");
  }

  /** Skips a test of something that nfs4j lacks, whatever the machine has. */
  static void nativeEngine(String whatNfs4jLacks) {
    Assumptions.assumeTrue(ENGINE.equals("native"), "nfs4j lacks " + whatNfs4jLacks);
  }

  /** Skips even under PGNFS_TEST_SKIP_NOTHING, since a script cannot install a running engine. */
  static void docker(String forWhat) {
    if (!Docker.runs()) {
      System.err.println("Skipped " + forWhat + ", since Docker does not run here.");
      Assumptions.abort("needs Docker");
    }
  }

  static void programs(String... names) {
    String[] path = (System.getenv("PATH") + ":/usr/sbin:/sbin").split(":");
    for (String name : names) {
      that(
          Stream.of(path).anyMatch(place -> Files.isExecutable(Path.of(place, name))),
          "the program " + name);
    }
  }

  static void library(String name) throws IOException {
    try (Stream<Path> places = Files.list(Path.of("/usr/lib"))) {
      that(places.anyMatch(place -> Files.exists(place.resolve(name))), "the library " + name);
    }
  }

  /** The first directory in {@code parent} whose name matches and which holds the program. */
  static Path installation(Path parent, String namePattern, String program, String what)
      throws IOException {
    Optional<Path> found = Optional.empty();
    if (Files.isDirectory(parent)) {
      try (Stream<Path> children = Files.list(parent)) {
        found =
            children
                .filter(child -> child.getFileName().toString().matches(namePattern))
                .map(child -> child.resolve(program))
                .filter(Files::isExecutable)
                .max(Comparator.naturalOrder());
      }
    }
    that(found.isPresent(), what + " in " + parent);
    return found.orElseThrow();
  }

  static void that(boolean present, String what) {
    if (present) {
      return;
    }
    if (SKIP_NOTHING) {
      throw new AssertionError("This test needs " + what + ", and PGNFS_TEST_SKIP_NOTHING is set.");
    }
    if (REPORTED.add(what)) {
      System.err.println("Skipped the tests that need " + what + ".");
    }
    Assumptions.abort("needs " + what);
  }
}
