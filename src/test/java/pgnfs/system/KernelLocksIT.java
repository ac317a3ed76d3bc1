package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Child;
import pgnfs.launch.Server;

/** The Linux client on NFSv3 mounts with locks, on a network where the server can call it back. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelLocksIT {
  private static final String EXPORT = "--export=/data 198.18.0.0/24(rw,no_root_squash)";

  /** Unlike a bare failure, this status shows that the server was asked and said no. */
  private static final String PRELUDE =
      "taken() { flock -n -E 75 \"$1\" true && exit 1 || [ $? = 75 ]; }\n";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private PrivateMachine machine;
  private Server server;

  @BeforeAll
  void serve() throws Exception {
    Needs.nativeEngine("a lock manager for NFSv3");
    KernelClient.checkMachine();
    Needs.programs("rpcbind", "rpcinfo", "rpc.statd", "sm-notify", "git", "make");
    machine = new PrivateMachine(sandbox);
    server =
        Pgnfs.on(sandbox, sandbox.dataDirectory("data"))
            .through(machine.entry())
            .serve("--bind=0.0.0.0", "--portmap-port=111", "--lease=10s", EXPORT);
  }

  /** The others make the same calls with or without NLM, and {@link KernelV3IT} runs them. */
  @Test
  void everyCaseThatTakesLocksPasses() throws Exception {
    List<String> others = Cases.supportedWith();
    List<String> commands =
        Cases.supportedWith("locks").stream()
            .filter(name -> !others.contains(name))
            .map(Cases::command)
            .toList();
    assertThat(commands).isNotEmpty();
    version3("cases", String.join("\n", commands)).finish().succeeded();
  }

  @Test
  void versions3And42ExcludeEachOtherAndSeeEachOthersChanges() throws Exception {
    // A client that is not called back asks again only after 30 s.
    KernelClient.Guest old =
        version3(
            "old",
            """
        exec 3>mixed; flock 3; echo three >letter; pause held
        exec 3>&-; pause freed
        taken mixed
        flock -w 25 mixed true & sleep 1; pause waiting
        wait $!; [ "$(cat letter)" = 'four, two' ]
        """);
    old.awaitPause("held");
    KernelClient.Guest recent =
        start(
            """
        taken mixed; [ "$(cat letter)" = three ]; pause refused
        exec 3>mixed; flock -w 25 3; pause held
        echo 'four, two' >letter; exec 3>&-
        """,
            "--vers=4.2");
    recent.awaitPause("refused");
    old.resume();
    old.awaitPause("freed");
    recent.resume();
    recent.awaitPause("held");
    old.resume();
    old.awaitPause("waiting");
    recent.resume();
    old.resume();

    recent.finish().succeeded();
    old.finish().succeeded();
  }

  @Test
  void lockSurvivesAKillOfTheServerAndThenGoesToItsWaiter() throws Exception {
    KernelClient.Guest holder = version3("holder", "exec 3>kept; flock 3; pause held; exec 3>&-");
    holder.awaitPause("held");
    server.kill();
    server.start();
    // The first try lasts until the grace period has ended.
    KernelClient.Guest rival =
        version3("rival", "taken kept; flock -w 25 kept true & sleep 1; pause waiting; wait $!");
    rival.awaitPause("waiting");
    holder.resume();
    rival.resume();

    holder.finish().succeeded();
    rival.finish().succeeded();
  }

  @Test
  void rebootedClientLosesItsLock() throws Exception {
    Path disk = sandbox.path("statd");
    KernelClient.Guest rival =
        version3("witness", "pause up; taken lost; pause refused; flock -w 120 lost true");
    rival.awaitPause("up");
    KernelClient.Guest crashing =
        version3(
            "phoenix", "exec 3>lost; flock 3; cp -a /var/lib/nfs '%s'; pause held".formatted(disk));
    crashing.awaitPause("held");
    crashing.process().terminate();
    rival.resume();
    rival.awaitPause("refused");
    rival.resume();

    // A guest keeps nothing across a boot, so it is given back what statd had stored.
    version3("phoenix", "cp -a '%s'/. /var/lib/nfs; sm-notify -d -f -m 1".formatted(disk))
        .finish()
        .succeeded();
    rival.finish().succeeded();
  }

  @Test
  void serverIsInRpcbindForAsLongAsItRuns() throws Exception {
    var other = new PrivateMachine(sandbox);
    other.start("exec rpcbind -f");
    other.start("until rpcinfo -p 127.0.0.1; do sleep .1; done").finish().succeeded();
    Child serving =
        Pgnfs.on(sandbox, sandbox.dataDirectory("registered"))
            .through(other.entry())
            .start("serve", "--bind=0.0.0.0", EXPORT);
    assertThat(serving.awaitOutput(Server.READY).group()).doesNotContain("nolock");

    other
        .start("rpcinfo -T tcp 127.0.0.1 nlockmgr 4; rpcinfo -T udp 127.0.0.1 status 1")
        .finish()
        .succeeded();
    serving.terminate().succeededQuietly();
    assertThat(other.start("rpcinfo -p 127.0.0.1").finish().succeeded()).doesNotContain("2049");
  }

  private KernelClient.Guest version3(String host, String script) throws IOException {
    return start(script, "--vers=3", "--options=lock", "--hostname=" + host);
  }

  private KernelClient.Guest start(String script, String... flags) throws IOException {
    return new KernelClient(sandbox, server, Lists.asList("--direct", flags).toArray(String[]::new))
        .through(machine.entry())
        .start(PRELUDE + script);
  }
}
