package pgnfs.bench.rig;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the person at the command line has chosen for the experiments on speed.
 *
 * @param engines those that the rows of nfs-bench are run on
 * @param rows those of nfs-bench to run, or none for all
 * @param serveFlags for every server
 * @param javaOptions for every server
 * @param otherJar another build that the rows of nfs-bench are run on too
 */
public record Choices(
    List<String> engines,
    List<String> rows,
    List<String> serveFlags,
    List<String> javaOptions,
    @Nullable Path otherJar) {
  public static final String OWN_ENGINE = "native";
  public static final Choices DEFAULT =
      new Choices(List.of(OWN_ENGINE), List.of(), List.of(), List.of(), null);

  /** Names those that are not the default, each after a comma. */
  public String describe() {
    return Stream.of(
            engines.equals(DEFAULT.engines) ? List.<String>of() : engines,
            rows,
            serveFlags,
            javaOptions)
        .filter(words -> !words.isEmpty())
        .map(words -> ", `" + String.join(" ", words) + "`")
        .collect(Collectors.joining());
  }
}
