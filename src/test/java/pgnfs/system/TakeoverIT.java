package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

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
  void waitingProcessStopsCleanly() throws Exception {
    assertThat(second.terminate().succeededQuietly()).endsWith("Stopped while waiting.\n");
  }

  @Test
  void pausedProcessThatWasReplacedWaitsItsTurn() throws Exception {
    signalFirst("STOP");
    second.awaitOutput(Server.READY);
    signalFirst("CONT");
    first.process().awaitOutput(WAITING);

    second.terminate().succeeded();

    first.process().awaitOutput("(?s)" + WAITING + ".*Serving");
  }

  private void signalFirst(String signal) throws Exception {
    sandbox.run("sh", "-c", "kill -" + signal + " " + first.process().pid()).succeeded();
  }
}
