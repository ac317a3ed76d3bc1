package pgnfs.bench.rig;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A way to run pgnfs. A lab runs one server for each that is asked for.
 *
 * @param name its server name
 * @param distance added to each round trip to the database, by a relay unless it is zero
 * @param isApart whether it has a database to itself
 * @param jar the build to run, or null for this one
 */
public record Variant(
    String name,
    List<String> flags,
    List<String> javaOptions,
    Duration distance,
    boolean isApart,
    @Nullable Path jar) {
  public static final Variant STRICT = of("strict");
  public static final Variant RELAXED = of("relaxed", "--durability=relaxed");

  public static Variant of(String name, String... flags) {
    return new Variant(name, List.of(flags), List.of(), Duration.ZERO, false, null);
  }

  /** As far from its database as from a managed one in another zone. */
  public Variant distant() {
    return new Variant("distant-" + name, flags, javaOptions, Duration.ofMillis(2), isApart, jar);
  }

  public Variant on(String engine) {
    List<String> all = new ArrayList<>(flags);
    all.add("--engine=" + engine);
    return new Variant(name + "-" + engine, all, javaOptions, distance, isApart, jar);
  }

  public Variant apart() {
    return new Variant(name, flags, javaOptions, distance, true, jar);
  }

  /** Another build, such as the last release. Its schema may differ, so it is apart. */
  public Variant from(Path other) {
    return new Variant(name + "-other", flags, javaOptions, distance, true, other);
  }

  public Variant withHeap(String size) {
    return new Variant(name, flags, List.of("-Xmx" + size), distance, isApart, jar);
  }
}
