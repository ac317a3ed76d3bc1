package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.launch.Server;

/** The Linux client on an NFSv3 mount of one server, with its embedded database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelV3IT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final DataDirectory directory = sandbox.dataDirectory("data");
  private Server server;
  private KernelClient client;

  /** The cases share one boot, which takes longer than most of them. */
  private KernelShell.Place mount;

  @BeforeAll
  void serve() throws Exception {
    KernelClient.checkMachine();
    Needs.programs("git", "make");
    server = Pgnfs.on(sandbox, directory).serve();
    client = new KernelClient(sandbox, server, "--vers=3");
  }

  static List<String> cases() throws IOException {
    return Cases.supportedWith();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void casePasses(String name) throws Exception {
    Cases.checkEngine(name);
    if (name.equals("access-time.sh")) {
      Needs.nativeEngine("a way to set an access time in NFSv3");
    }
    if (mount == null) {
      mount = new KernelShell(sandbox, server).mount("data", "3");
    }
    mount.run(Cases.command(name));
  }

  @Test
  void longListingIsCompleteWithPlainReaddir() throws Exception {
    new KernelClient(sandbox, server, "--vers=3", "--options=nordirplus")
        .run(Cases.command("readdir-paging.sh"))
        .succeeded();
  }

  @Test
  void openFileSurvivesARestart() throws Exception {
    KernelClient.Guest guest =
        client.start("RESTART='pause restart' " + Cases.command("restart.sh"));
    guest.awaitPause("restart");
    server.kill();
    server.start();
    guest.resume();

    guest.finish().succeeded();
  }

  @ParameterizedTest
  @EnumSource
  void copyFinishesWithTheRightChecksumAfterAKill(Victim victim) throws Exception {
    // The small dirty limit makes the client send its writes during the copy, not at the end.
    KernelClient.Guest guest =
        client.start(
            """
            echo $((4 << 20)) >/proc/sys/vm/dirty_bytes
            head -c 48M /dev/urandom >/run/source
            { head -c 24M; pause halfway; cat; } </run/source | cat >copy
            echo 3 >/proc/sys/vm/drop_caches
            [ "$(sha256sum <copy)" = "$(sha256sum </run/source)" ]
            rm copy
            """);
    guest.awaitPause("halfway");
    victim.kill(server, directory);
    guest.resume();
    victim.recover(server);

    guest.finish().succeeded();
  }

  @Test
  void printedMountCommandWorks() throws Exception {
    String printed = server.process().awaitOutput(Server.READY).group();
    String mount = printed.replace("127.0.0.1", "$SERVER").replace(" /mnt", " $MNT");

    assertThat(
            new KernelClient(sandbox, server, "--no-mount")
                .run(mount + "stat -c %a $MNT")
                .succeeded())
        .isEqualTo("777\n");
  }
}
