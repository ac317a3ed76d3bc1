package pgnfs.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.bench.rig.Choices;
import picocli.CommandLine.Option;

/** The flags that only the experiments on speed heed. */
final class SpeedOptions {
  @Option(
      names = "--engine",
      paramLabel = "ENGINE",
      split = ",",
      description = "The engines to run the rows of nfs-bench on, side by side (default: native).")
  private List<String> engines = Choices.DEFAULT.engines();

  @Option(
      names = "--row",
      paramLabel = "ROW",
      split = ",",
      description = "Run only these rows of nfs-bench.")
  private List<String> rows = new ArrayList<>();

  @Option(
      names = "--serve-flag",
      paramLabel = "FLAG",
      description = "For each server of an experiment on speed, as in --serve-flag=--pool-size=20.")
  private List<String> serveFlags = new ArrayList<>();

  @Option(
      names = "--java-option",
      paramLabel = "OPTION",
      description = "For the Java of each server, as in --java-option=-Xmx2g.")
  private List<String> javaOptions = new ArrayList<>();

  @Option(
      names = "--beside",
      paramLabel = "JAR",
      description = "Another build, such as the last release, to run the rows of nfs-bench on too.")
  private @Nullable Path otherJar;

  Choices choices() {
    return new Choices(
        engines.stream().distinct().toList(), rows, serveFlags, javaOptions, otherJar);
  }
}
