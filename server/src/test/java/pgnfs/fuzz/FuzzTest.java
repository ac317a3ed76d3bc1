package pgnfs.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.base.Bytes;
import pgnfs.rpc.RecordsTarget;
import pgnfs.testing.TestDatabase;

/**
 * Runs Jazzer on each target, in a process of its own. A failure prints the input that caused it.
 */
class FuzzTest {
  /** With a time, each run has a new seed. Without, it is short and always starts the same. */
  private static final @Nullable Integer SECONDS = Integer.getInteger("pgnfs.fuzz.seconds");

  @TempDir private Path directory;

  static List<Target> targets() {
    return List.of(
        new Target(RecordsTarget.class, RecordsTarget.SEEDS),
        new Target(XdrTarget.class, XdrTarget.SEEDS),
        new Target(ExportsTarget.class, ExportsTarget.SEEDS),
        new Target(CallsTarget.class, CallsTarget.seeds()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("targets")
  void noInputBreaksIt(Target target) throws IOException, InterruptedException {
    Path corpus = Files.createDirectory(directory.resolve("corpus"));
    for (Bytes seed : target.seeds()) {
      Files.write(corpus.resolve(seed.sha256().toHex()), seed.toArray());
    }
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + target.type().getName(),
                "--instrumentation_includes=pgnfs.**",
                "--custom_hook_includes=pgnfs.**",
                "-timeout=120",
                "-rss_limit_mb=0"));
    command.addAll(
        SECONDS == null ? List.of("-runs=3000", "-seed=1") : List.of("-max_total_time=" + SECONDS));
    command.add(corpus.toString());
    Path log = directory.resolve("log");
    try (TestDatabase database = TestDatabase.create()) {
      var jazzer =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile());
      jazzer.environment().put(CallsTarget.DATABASE, database.url());
      int status = jazzer.start().waitFor();
      List<String> lines =
          Files.readAllLines(log, StandardCharsets.ISO_8859_1).stream()
              .filter(line -> !line.matches("INFO: .*|#\\d+\\s+(NEW|REDUCE).*"))
              .toList();
      assertThat(status).as(String.join("\n", lines)).isZero();
      assertThat(lines)
          .noneMatch(line -> line.contains(" ERROR "))
          .anyMatch(line -> line.startsWith("Done "));
      lines.stream()
          .filter(line -> line.contains("DONE"))
          .forEach(line -> System.out.println(target + ": " + line));
    }
  }
}
