package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.launch.Child;
import pgnfs.launch.Server;

/** The image's entry point, with the user, variables and command that the Dockerfile gives it. */
@Tag("deployment")
class EntryPointIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private PrivateMachine machine;
  private Container container;

  @BeforeEach
  void makeContainer() throws Exception {
    machine = new PrivateMachine(sandbox);
    container = new Container(sandbox, machine, Image.pgnfs(sandbox)).tmpfs("/tmp", "mode=1777");
  }

  @Test
  void refusesToKeepFilesThatWouldVanishWithTheContainer() throws Exception {
    assertThat(container.start().finish().refused()).contains("PGNFS_DATABASE", "PGNFS_DATA_DIR");

    container.with("PGNFS_DATABASE", "").with("PGNFS_DATA_DIR", "");
    assertThat(container.exec("pgnfs", "volume", "list").refused()).contains("PGNFS_DATABASE");
    assertThat(container.exec("pgnfs", "--version").succeededQuietly()).startsWith("pgnfs ");
  }

  @Test
  void warnsOfADataDirectoryThatIsOnNoVolume() throws Exception {
    assertThat(
            container
                .exec("pgnfs", "serve", "--data-dir", "/files/here", "--cache-size=1T")
                .toString())
        .contains("/files/here is on no mounted volume");
  }

  @ParameterizedTest
  @CsvSource({
    "--database=postgres://127.0.0.1/unused, 1g, 512.0 MiB",
    "--database=postgres://127.0.0.1/unused, 8g, 4.0 GiB",
    "--data-dir=/var/lib/pgnfs, 2000m, 700.0 MiB"
  })
  void heapIsAShareOfTheMemoryLimit(String database, String limit, String heap) throws Exception {
    container.memoryLimit(limit);

    container.tmpfs("/var/lib/pgnfs", "mode=1777");
    assertThat(container.exec("pgnfs", "serve", database, "--cache-size=1T").refused())
        .contains("the heap of " + heap);
  }

  @Test
  void uidWithNoNameAndNoHomeServesFromADataDirectory() throws Exception {
    Needs.programs("nfs-ls");
    Needs.library("libnss_wrapper.so");
    Path volume = Files.createDirectory(sandbox.path("volume"));
    Files.setAttribute(volume, "unix:uid", 1_000_770_000);
    container
        .user("1000770000:0")
        .volume(volume, "/var/lib/pgnfs")
        .memoryLimit("1g")
        // The image has no other PostgreSQL than the jar's.
        .arguments(List.of("serve", "--data-dir=/var/lib/pgnfs", "--postgres-bin=bundled"));
    Child serving = container.start();
    serving.awaitOutput(Server.READY);

    machine.addAddress("10.30.0.1");
    String list = "nfs-ls 'nfs://%s/data?version=3&nfsport=2049&mountport=2049'";
    machine.start(list.formatted("127.0.0.1")).finish().succeeded();
    assertThat(machine.start(list.formatted("10.30.0.1")).finish().toString())
        .as("the image listens on every address, but has no export rule")
        .contains("MNT3ERR_ACCES");
    Container.stop(serving).succeeded();
    assertThat(volume.resolve("cluster/PG_VERSION")).exists();
    assertThat(volume.resolve("cluster/postmaster.pid")).doesNotExist();
  }
}
