package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;

/** The default database: who can run it, what it survives, and who can reach it. */
class EmbeddedDatabaseIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final DataDirectory directory = sandbox.dataDirectory("data");
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, directory);

  @ParameterizedTest(name = "bundled: {0}")
  @ValueSource(booleans = {false, true})
  void servesAsAnOrdinaryUserWithNoSettings(boolean bundled) throws Exception {
    DataDirectory standard = sandbox.dataDirectory("home/.local/share/pgnfs");

    assertServesAndStops(Pgnfs.asOrdinaryUser(sandbox, sandbox.path("home")), standard, bundled);
  }

  @ParameterizedTest(name = "bundled: {0}")
  @ValueSource(booleans = {false, true})
  void servesAsRootBelowADirectoryThatStaysPrivate(boolean bundled) throws Exception {
    Needs.root();
    var mode = PosixFilePermissions.fromString("rwx------");
    Path home =
        Files.createDirectory(sandbox.path("home"), PosixFilePermissions.asFileAttribute(mode));
    DataDirectory hidden = sandbox.dataDirectory("home/my data");

    assertServesAndStops(Pgnfs.on(sandbox, hidden), hidden, bundled);
    assertThat(Files.getPosixFilePermissions(home)).isEqualTo(mode);
  }

  @Test
  void onlyServeMakesADatabaseInTheDefaultDirectory() throws Exception {
    Pgnfs user = Pgnfs.asOrdinaryUser(sandbox, sandbox.path("home"));

    assertThat(user.run("volume", "create", "photos").refused())
        .contains("no embedded database", "--data-dir");
    assertThat(user.with("SUDO_USER", "ann").run("url").refused()).contains("without sudo");
    assertThat(sandbox.path("home")).isEmptyDirectory();
  }

  private void assertServesAndStops(Pgnfs jar, DataDirectory data, boolean bundled)
      throws Exception {
    String major = bundled ? "18" : installedMajorVersion();
    Server server = bundled ? jar.serve("--postgres-bin=bundled") : jar.serve();
    ProcessHandle postmaster = data.postmaster().orElseThrow();
    assertThat(postmaster.info().command().orElseThrow().startsWith("/usr/lib/postgresql"))
        .isEqualTo(!bundled);
    assertThat(data.majorVersion()).isEqualTo(major);

    assertThat(server.stop().succeededQuietly()).contains(data.toString());
    assertThat(data.postmaster()).isEmpty();
  }

  private static String installedMajorVersion() throws IOException {
    return Needs.installation(
            Path.of("/usr/lib/postgresql"), "1[5-8]", "bin/postgres", "PostgreSQL")
        .getName(3)
        .toString();
  }

  @ParameterizedTest
  @EnumSource
  void filesSurviveAKill(Victim victim) throws Exception {
    Server server = pgnfs.serve();
    var client = new Libnfs(sandbox, server.port());
    client.write("data/before", "kept").succeeded();

    victim.kill(server, directory);
    victim.recover(server);

    // Unlike the kernel, libnfs does not try again when it is asked to wait. Only a write shows
    // that the database is back, since a server that survived could read from its caches.
    Outcome written = client.write("data/after", "new");
    for (int i = 0; i < 600 && written.status() != 0; i++) {
      Thread.sleep(100);
      written = client.write("data/after-" + i, "new");
    }
    written.succeeded();
    assertThat(client.cat("data/before").succeeded()).isEqualTo("kept");
    server.stop().succeeded();
    assertThat(directory.postmaster()).isEmpty();
  }

  @Test
  void commandsShareTheDatabaseAndTheLastOneStopsIt() throws Exception {
    Child one = pgnfs.start("volume", "create", "one");
    Child two = pgnfs.start("volume", "create", "two", "--server=other");
    one.finish().succeededQuietly();
    Outcome early = two.finish();
    early.succeeded();
    assertThat(early.err()).hasLineCount(1).contains("No server named other has run");
    assertThat(directory.postmaster()).isEmpty();

    Server server = pgnfs.serve();
    ProcessHandle postmaster = directory.postmaster().orElseThrow();
    assertThat(pgnfs.run("volume", "list").succeededQuietly()).contains("one", "two");
    Server other = pgnfs.serve("--name=other");
    pgnfs.run("volume", "create", "three", "--server=other").succeededQuietly();
    assertThat(pgnfs.run("volume", "create", "four", "--server=othre").err())
        .contains("No server named othre", "only default, other");
    server.stop().succeededQuietly();
    assertThat(directory.postmaster()).contains(postmaster);

    other.stop().succeededQuietly();
    assertThat(directory.postmaster()).isEmpty();
  }

  @Test
  void urlWorksWithPsqlAndOnlyItsOwnerCanLearnIt() throws Exception {
    Needs.programs("psql");
    String url = pgnfs.run("url").succeeded().strip();
    pgnfs.run("volume", "list").succeeded();

    assertThat(sandbox.run("psql", "-XAtc", "SHOW unix_socket_directories", url).succeeded())
        .isBlank();
    for (String login : List.of("//pgnfs@", "//pgnfs:guess@", "//postgres@")) {
      Outcome stranger = sandbox.run("psql", "-Xwc", "SELECT 1", url.replaceFirst("//.*@", login));
      assertThat(stranger.err())
          .containsAnyOf("no password supplied", "password authentication failed");
    }
    assertThat(Files.getPosixFilePermissions(directory.path().resolve("pgnfs.password")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void secondContainerIsKeptFromARunningDatabase() throws Exception {
    Needs.root();
    Needs.programs("unshare");
    pgnfs.serve();
    ProcessHandle postmaster = directory.postmaster().orElseThrow();

    pgnfs.through("unshare", "--pid", "--fork", "--mount-proc");

    assertThat(pgnfs.run("volume", "list").refused()).contains("another container");
    assertThat(directory.postmaster()).contains(postmaster);
  }

  @Test
  void secondContainerIsKeptFromADatabaseThatOutlivedItsPgnfs() throws Exception {
    Needs.root();
    Needs.programs("unshare");
    pgnfs.run("url").succeeded();
    ProcessHandle postmaster = directory.postmaster().orElseThrow();

    pgnfs.through("unshare", "--pid", "--fork", "--mount-proc");

    assertThat(pgnfs.run("volume", "list").refused()).contains("another container");
    assertThat(directory.postmaster()).contains(postmaster);
  }

  @Test
  void ctrlCReachesPgnfsButNotPostgres() throws Exception {
    Needs.programs("setsid");
    Server server = pgnfs.through("setsid", "env", "--default-signal=INT").serve();
    long group = server.process().pid();
    String status =
        Files.readString(Path.of("/proc/" + directory.postmaster().orElseThrow().pid() + "/stat"));
    assertThat(status.split(" ")[4])
        .as("PostgreSQL's process group")
        .isNotEqualTo(Long.toString(group));

    sandbox.run("bash", "-c", "kill -INT -- -" + group).succeeded();

    assertThat(server.process().finish().succeededQuietly()).endsWith("Stopped.\n");
  }
}
