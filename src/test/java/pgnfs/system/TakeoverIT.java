package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Server;

/** Two processes with one server name. */
class TakeoverIT {
  private static final String WAITING = "Waiting to take over";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.database());
  private Server first;
  private Child second;

  @BeforeEach
  void startBoth() throws Exception {
    first = pgnfs.serve();
    second = pgnfs.start("serve", "--port=0");
    second.awaitOutput(WAITING);
  }

  @Test
  void secondServesTheSameFilesOnceTheFirstIsKilled() throws Exception {
    new Libnfs(sandbox, first.port()).write("data/a", "hello").succeeded();
    assertThat(second.out()).doesNotContain("Serving");

    first.kill();

    int port = Integer.parseInt(second.awaitOutput(Server.READY).group(1));
    assertThat(new Libnfs(sandbox, port).cat("data/a").succeeded()).isEqualTo("hello");
  }

  @Test
  void waitingProcessIsLiveButNotReadyAndStopsCleanly() throws Exception {
    Http http = Http.of(second);
    assertThat(http.readiness()).isEqualTo("503 standing by");
    assertThat(http.get("/livez")).isEqualTo("live\n");
    assertThat(pgnfs.run("status").succeededQuietly())
        .contains("process " + first.process().pid() + " on ", "Standby  process " + second.pid());

    assertThat(second.terminate().succeededQuietly()).endsWith("Stopped while waiting.\n");
  }

  @Test
  void pausedProcessThatWasReplacedWaitsItsTurnAndKeepsItsMetrics() throws Exception {
    Http http = Http.of(first.process());
    new Libnfs(sandbox, first.port()).write("data/a", "hello").succeeded();
    first.process().signal("STOP");
    second.awaitOutput(Server.READY);
    first.process().signal("CONT");
    first.process().awaitOutput(WAITING);

    assertThat(http.readiness()).isEqualTo("503 standing by");
    second.terminate().succeeded();

    String port = first.process().awaitOutput(WAITING + "(?s:.*)" + Server.READY).group(1);

    new Libnfs(sandbox, Integer.parseInt(port)).write("data/b", "abc").succeeded();
    assertThat(http.readiness()).isEqualTo("200 serving");
    assertThat(
            http.metric(
                "pgnfs_operation_duration_seconds_count{operation=\"CREATE\",protocol=\"nfs3\"}"))
        .isEqualTo(2);
    assertThat(http.metric("pgnfs_volume_used_bytes{volume=\"data\"}")).isEqualTo(8);
  }
}
