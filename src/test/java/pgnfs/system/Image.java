package pgnfs.system;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stands in for a container image: this machine's programs, with some files laid over them.
 *
 * @param files holds usr/local/bin, usr/local/lib and etc/passwd
 * @param user as UID:GID
 */
record Image(
    Path files,
    String user,
    Map<String, String> variables,
    List<String> entryPoint,
    List<String> arguments) {
  private static final String PATH = "/usr/local/bin:%s:/usr/bin:/bin";

  /** The stand-in for an image that a manifest names. */
  static Image named(Sandbox sandbox, String name) throws IOException {
    return switch (name) {
      case "pgnfs:local" -> pgnfs(sandbox);
      case "postgres:18" -> postgres(sandbox);
      default -> throw new AssertionError("no stand-in for the image " + name);
    };
  }

  /** What the Dockerfile's last stage copies and sets, around the jars under test. */
  static Image pgnfs(Sandbox sandbox) throws IOException {
    Dockerfile.Stage stage = Dockerfile.finalStage();
    String user = stage.only("USER");
    Path files = skeleton(sandbox, "pgnfs", user);
    for (String copy : stage.all("COPY")) {
      List<String> words = Splitter.on(' ').splitToList(copy);
      install(
          copy.startsWith("--from=")
              ? Dockerfile.PROJECT.resolve(words.get(1).replaceFirst("^/build/", ""))
              : Dockerfile.PROJECT.resolve(words.get(0)),
          Path.of(files + words.get(words.size() - 1)));
    }
    Map<String, String> variables = new HashMap<>();
    variables.put("PATH", PATH.formatted(Path.of(System.getProperty("java.home"), "bin")));
    for (String pairs : stage.all("ENV")) {
      variables.putAll(Splitter.on(' ').withKeyValueSeparator('=').split(pairs));
    }
    return new Image(files, user, variables, stage.command("ENTRYPOINT"), stage.command("CMD"));
  }

  static Image postgres(Sandbox sandbox) throws IOException {
    Path program =
        Needs.installation(Path.of("/usr/lib/postgresql"), "1[5-8]", "bin/postgres", "PostgreSQL");
    Path files = skeleton(sandbox, "postgres", "999:999");
    install(
        Path.of("tools/postgres-entry-point"), files.resolve("usr/local/bin/docker-entrypoint.sh"));
    return new Image(
        files,
        "999:999",
        Map.of("PATH", PATH.formatted(program.getParent())),
        List.of("docker-entrypoint.sh"),
        List.of("postgres"));
  }

  private static Path skeleton(Sandbox sandbox, String userName, String ids) throws IOException {
    Path files = Files.createTempDirectory(sandbox.path(""), "image-");
    for (String directory : List.of("usr/local/bin", "usr/local/lib", "etc")) {
      openToAll(Files.createDirectories(files.resolve(directory)));
    }
    String line = "%s:x:%s::/nonexistent:/bin/false\n".formatted(userName, ids);
    openToAll(Files.writeString(files.resolve("etc/passwd"), line));
    return files;
  }

  private static void install(Path source, Path target) throws IOException {
    openToAll(Files.copy(source, target));
  }

  private static void openToAll(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
  }
}
