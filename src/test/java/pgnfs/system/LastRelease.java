package pgnfs.system;

import java.nio.file.Files;
import java.nio.file.Path;

/** The jar of the last release, which is built once from the project's history. */
final class LastRelease {
  private static final String COMMIT = "ad66a9c";

  private static final String BUILD =
      """
      mkdir release; git -C "$0" archive "$1" | tar -xC release
      cd release; mvn -q -Dquick -DskipTests -pl server -am package
      cp server/target/pgnfs.jar "$2.part"; mv "$2.part" "$2"
      """;

  private LastRelease() {}

  static Path jar(Sandbox sandbox) throws Exception {
    Path jar = Path.of("target", "pgnfs-" + COMMIT + ".jar").toAbsolutePath();
    if (!Files.exists(jar)) {
      Needs.programs("git", "mvn");
      String project = Dockerfile.PROJECT.toString();
      Needs.that(
          sandbox.run("git", "-C", project, "cat-file", "-e", COMMIT).status() == 0,
          "a clone that has the commit " + COMMIT);
      sandbox.run("sh", "-ec", BUILD, project, COMMIT, jar.toString()).succeeded();
    }
    return jar;
  }
}
