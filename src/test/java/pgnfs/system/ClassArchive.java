package pgnfs.system;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * The jar's classes, parsed and verified once for all the hundreds of JVMs that the tests start
 * (class data sharing). The first test process that asks makes it. The others go on without it
 * meanwhile, since it changes nothing but the time.
 */
final class ClassArchive {
  /** A JVM would ignore the archive of an earlier jar, so each has its own. */
  private static final Path DIRECTORY =
      Path.of("target", "class-archive-" + Pgnfs.JAR.toFile().lastModified()).toAbsolutePath();

  private static final Path ARCHIVE = DIRECTORY.resolve("pgnfs.jsa");

  private ClassArchive() {}

  /** Returns the options for running {@link Pgnfs#JAR} on {@link Pgnfs#JAVA}. */
  static List<String> options() {
    if (DIRECTORY.toFile().mkdir()) {
      try {
        make();
      } catch (Exception e) {
        throw new IllegalStateException("The class archive could not be made.", e);
      }
    }
    return Files.exists(ARCHIVE) ? List.of("-XX:SharedArchiveFile=" + ARCHIVE) : List.of();
  }

  private static void make() throws Exception {
    try (var sandbox = new Sandbox()) {
      // A first start loads the most classes: it migrates the schema too.
      Path classes = sandbox.path("classes");
      Pgnfs.on(sandbox, sandbox.emptyDatabase())
          .with("JDK_JAVA_OPTIONS", "-XX:DumpLoadedClassList=" + classes)
          .serve()
          .stop()
          .succeeded();
      Path partial = DIRECTORY.resolve("partial.jsa");
      sandbox
          .run(
              Pgnfs.JAVA.toString(),
              Pgnfs.HEAP,
              "-Xshare:dump",
              "-XX:SharedClassListFile=" + classes,
              "-XX:SharedArchiveFile=" + partial,
              "-cp",
              Pgnfs.JAR.toString())
          .succeeded();
      Files.move(partial, ARCHIVE, StandardCopyOption.ATOMIC_MOVE);
    }
  }
}
