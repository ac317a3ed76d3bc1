package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import pgnfs.launch.Server;
import pgnfs.system.KernelClient.Guest;

/** The cases on each minor version of NFSv4. The three clients boot once, and run side by side. */
class KernelV4CasesIT {
  private static final List<String> VERSIONS = List.of("4.0", "4.1", "4.2");

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Server server;

  @BeforeEach
  void serve() throws Exception {
    KernelClient.checkMachine();
    Needs.programs("git", "make", "sqlite3", "setfattr");
    server = Pgnfs.on(sandbox, sandbox.database()).serve("--lease=10s");
  }

  @TestFactory
  List<DynamicTest> casePasses() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (String version : VERSIONS) {
      var script = new StringBuilder();
      List<String> names = Cases.supportedWith("locks", "NFSv" + version);
      for (String name : names.stream().filter(Cases::suitsEngine).toList()) {
        script.append("echo \"<%s>$(%s)</>\"\n".formatted(name, Cases.command(name)));
      }
      Guest guest = start(version, script.toString());
      for (String name : names) {
        tests.add(
            DynamicTest.dynamicTest(
                version + " " + name,
                () -> {
                  Cases.checkEngine(name);
                  assertThat(guest.process().awaitOutput("(?s)<" + name + ">(.*?)</>").group(1))
                      .as("%s on %s", name, version)
                      .isEqualTo("1 passed, 0 failed");
                }));
      }
    }
    return tests;
  }

  @Test
  void openFileSurvivesARestart() throws Exception {
    List<Guest> guests = new ArrayList<>();
    for (String version : VERSIONS) {
      guests.add(start(version, "RESTART='pause restart' " + Cases.command("restart.sh")));
    }
    for (Guest guest : guests) {
      guest.awaitPause("restart");
    }
    server.kill();
    server.start();

    for (Guest guest : guests) {
      guest.resume();
    }
    for (Guest guest : guests) {
      guest.finish().succeeded();
    }
  }

  private Guest start(String version, String script) throws IOException {
    return new KernelClient(sandbox, server, "--vers=" + version).start(script);
  }
}
