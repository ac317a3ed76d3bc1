package pgnfs.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;

/** Tells whether Testcontainers has an engine to work with. */
public final class Docker {
  private Docker() {}

  public static boolean runs() {
    return isConfigured() && DockerClientFactory.instance().isDockerAvailable();
  }

  /** Testcontainers takes seconds and prints errors to find out that there is no Docker. */
  private static boolean isConfigured() {
    Path home = Path.of(System.getProperty("user.home"));
    return System.getenv("DOCKER_HOST") != null
        || Stream.of(
                Path.of("/var/run/docker.sock"),
                Path.of(System.getenv().getOrDefault("XDG_RUNTIME_DIR", "/run"), "docker.sock"),
                home.resolve(".docker/run/docker.sock"),
                home.resolve(".testcontainers.properties"))
            .anyMatch(Files::exists);
  }
}
