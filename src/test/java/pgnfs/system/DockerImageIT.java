package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.Capability;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** The real image beside the real postgres:18, where Docker runs. */
@Tag("deployment")
class DockerImageIT {
  private static final int NFS = 2049;
  private static final int HTTP = 9049;

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void imageBuildsAndServesBesidePostgres() throws Exception {
    Needs.docker("the test of the image");
    Needs.programs("nfs-cp");
    Network network = sandbox.add(Network.newNetwork());
    PostgreSQLContainer postgres =
        sandbox.add(
            new PostgreSQLContainer("postgres:18").withNetwork(network).withNetworkAliases("db"));
    postgres.start();
    GenericContainer<?> server = sandbox.add(confined(image()));
    server
        .withNetwork(network)
        .withEnv(
            "PGNFS_DATABASE",
            "postgres://%s@db/%s".formatted(postgres.getUsername(), postgres.getDatabaseName()))
        .withEnv("PGPASSWORD", postgres.getPassword())
        // Where a published port's clients seem to come from depends on the engine.
        .withEnv("PGNFS_EXPORT", "/data *(rw)")
        .withExposedPorts(NFS, HTTP)
        .waitingFor(Wait.forHttp("/readyz").forPort(HTTP).withStartupTimeout(Duration.ofMinutes(3)))
        .start();

    var client = new Libnfs(sandbox, server.getMappedPort(NFS));
    client.write("data/a", "hello").succeeded();

    assertThat(client.cat("data/a").succeeded()).isEqualTo("hello");
    assertThat(server.execInContainer("pgnfs", "sql", "SELECT path FROM pgnfs.files").getStdout())
        .contains("/a");
    assertThat(server.execInContainer("id", "-u").getStdout()).isEqualTo("2049\n");
    assertThat(server.execInContainer("pgnfs-ready").getExitCode()).isZero();
    assertThat(server.execInContainer("env", "PGNFS_DATABASE=", "pgnfs", "serve").getStderr())
        .contains("Say where the files are kept");
  }

  private ImageFromDockerfile image() throws Exception {
    Path context = Dockerfile.copyContext(Dockerfile.PROJECT, sandbox.path("context"));
    Files.copy(Dockerfile.PROJECT.resolve("docker/Dockerfile"), context.resolve("Dockerfile"));
    return new ImageFromDockerfile().withFileFromPath(".", context);
  }

  private static GenericContainer<?> confined(ImageFromDockerfile image) {
    GenericContainer<?> container = new GenericContainer<>(image);
    return container
        .withTmpFs(Map.of("/tmp", "exec,mode=1777"))
        .withCreateContainerCmdModifier(
            command ->
                command
                    .getHostConfig()
                    .withReadonlyRootfs(true)
                    .withCapDrop(Capability.ALL)
                    .withSecurityOpts(List.of("no-new-privileges"))
                    .withMemory(1L << 30));
  }
}
