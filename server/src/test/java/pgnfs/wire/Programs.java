package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Runs the programs that fixtures are made with. */
final class Programs {
  private Programs() {}

  /** Skips the test if the program is not installed, unless nothing may be skipped. */
  static String find(String name) {
    Optional<Path> found =
        Stream.of("/usr/bin", "/usr/sbin")
            .map(place -> Path.of(place, name))
            .filter(Files::isExecutable)
            .findFirst();
    if (System.getenv("PGNFS_TEST_SKIP_NOTHING") == null) {
      Assumptions.assumeTrue(found.isPresent(), "needs the program " + name);
    }
    return found.orElseThrow(() -> new AssertionError("This test needs " + name)).toString();
  }

  static ProcessBuilder command(Path directory, String program, String arguments) {
    return new ProcessBuilder(Lists.asList(find(program), arguments.split(" ")))
        .directory(directory.toFile())
        .redirectErrorStream(true);
  }

  static void run(ProcessBuilder command) throws IOException {
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.onExit().join().exitValue())
        .as("%s: %s", command.command(), output)
        .isZero();
  }
}
