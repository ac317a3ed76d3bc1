package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;

/** The Compose file as Compose itself reads it, and the jar as its services would run it. */
@Tag("deployment")
class ComposeIT {
  private static final String HOST = "10.30.0.1";
  private static final String PASSWORD = "DATABASE_PASSWORD=p@ss/word?\n";
  private static final String ADMITTED = "ADMITTED_NETWORK=" + Admission.NETWORK + "\n";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void servicesServeTheAdmittedNetworkOnly() throws Exception {
    KernelClient.checkMachine();
    JsonNode services = services();
    var machine = new PrivateMachine(sandbox);
    machine.addAddress(HOST);
    container(machine, services.path("postgres")).start();
    Container server =
        container(machine, services.path("pgnfs"))
            .memoryLimit(services.requiredAt("/pgnfs/mem_limit").asText())
            .knowsHost("postgres", HOST);
    Child serving = server.start();
    String[] healthCheck = Dockerfile.finalStage().command("HEALTHCHECK").toArray(String[]::new);
    serving.awaitUntil(() -> server.exec(healthCheck).status() == 0);
    // Compression needs a /tmp whose files can be executed.
    server.exec("pgnfs", "volume", "create", "uploads", "--compression=zstd").succeeded();

    Admission.assertOnlyInsidersMount(sandbox, machine, HOST, "/uploads", List.of("vers=4"));

    Container.stop(serving).succeeded();
    assertThat(server.exec(healthCheck).status()).isOne();
  }

  @Test
  void onlyNfsIsPublishedBeyondThisMachine() throws Exception {
    assertThat(services().findParents("published"))
        .filteredOn(port -> !port.path("host_ip").asText().equals("127.0.0.1"))
        .map(port -> String.join(":", port.path("host_ip").asText(), port.path("target").asText()))
        .containsExactly("0.0.0.0:2049");
  }

  @Test
  void filesThatAreMountedExist() throws Exception {
    // Docker would make an empty directory in the place of one that does not.
    assertThat(services().findParents("source"))
        .filteredOn(mount -> mount.path("type").asText().equals("bind"))
        .isNotEmpty()
        .allSatisfy(mount -> assertThat(Path.of(mount.path("source").asText())).isRegularFile());
  }

  @Test
  void missingOrEmptyNetworkStopsCompose() throws Exception {
    for (String line : List.of("", "ADMITTED_NETWORK=\n")) {
      Outcome forgotten = config(PASSWORD + line);

      assertThat(forgotten.status()).isOne();
      assertThat(forgotten.err()).contains("ADMITTED_NETWORK is missing a value");
    }
  }

  private JsonNode services() throws Exception {
    return Json.parse(config(PASSWORD + ADMITTED).succeededQuietly()).required("services");
  }

  private Outcome config(String settings) throws Exception {
    Needs.programs("docker-compose");
    List<String> command =
        List.of(
            "docker-compose",
            "--file=" + Dockerfile.PROJECT.resolve("docker/compose.yaml"),
            "--env-file=" + Files.writeString(sandbox.path("settings"), settings),
            "--profile=monitoring",
            "config",
            "--format=json");
    // Reading the file needs no engine, so Compose is kept from the developer's.
    var variables =
        Map.of(
            "DOCKER_HOST",
            "unix://" + sandbox.path("no-engine"),
            "DOCKER_CONFIG",
            sandbox.path("").toString());
    return sandbox.start(command, variables).finish();
  }

  private Container container(PrivateMachine machine, JsonNode service) throws Exception {
    var container =
        new Container(sandbox, machine, Image.named(sandbox, service.path("image").asText()))
            .arguments(Json.strings(service.path("command")));
    service.path("environment").forEachEntry((name, value) -> container.with(name, value.asText()));
    if (service.has("user")) {
      container.user(service.path("user").asText());
    }
    for (String tmpfs : Json.strings(service.path("tmpfs"))) {
      List<String> parts = Splitter.on(':').splitToList(tmpfs);
      container.tmpfs(parts.get(0), parts.get(1));
    }
    for (JsonNode volume : service.path("volumes")) {
      container.tmpfs(volume.path("target").asText(), "mode=1777");
    }
    return container;
  }
}
