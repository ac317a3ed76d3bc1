package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Server;
import pgnfs.system.KernelClient.Guest;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

/** What the Linux client keeps on NFSv4.1 when pgnfs stops and starts again. */
class KernelV4RestartIT {
  /** An idle client renews after two thirds of it. The rest is room for a busy machine. */
  private static final String LEASE = "--lease=15s";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Tables tables;
  private Server server;
  private KernelClient client;

  @BeforeEach
  void serve() throws Exception {
    KernelClient.checkMachine();
    TestDatabase database = sandbox.database();
    server = Pgnfs.on(sandbox, database).serve(LEASE);
    tables = sandbox.add(new Tables(database));
    client = new KernelClient(sandbox, server, "--vers=4.1");
  }

  /** A write under a lock that was lost would fail, so a holder's success shows that it kept it. */
  @Test
  void idleAndBusyHoldersKeepTheirLocksWhileARivalWritesElsewhere() throws Exception {
    List<Guest> holders =
        List.of(
            client.start("exec 3>idle; flock 3; pause locked; echo end >&3; sync idle"),
            client.start(
                """
                exec 3>busy; flock 3
                until [ -e /run/stop ]; do echo line >&3; sync busy; sleep .1; done &
                pause locked
                touch /run/stop; wait $!
                """));
    // It never comes back, so the grace period lasts for as long as its record is there.
    Guest absent =
        new KernelClient(sandbox, server, "--vers=4.1", "--hostname=absent")
            .start("exec 3>open; pause opened");
    for (Guest holder : holders) {
      holder.awaitPause("locked");
    }
    Guest rival =
        client.start(
            """
            refused() { flock -n -E 75 $1 echo "got $1" || [ $? = 75 ]; }
            contend() { until [ -e /run/stop ]; do refused $1; sleep .2; done; refused $1; }
            contend idle & first=$!
            contend busy & second=$!
            pause contending
            echo text >other; sync other
            pause written
            flock other true # Waits for the end of the grace period.
            touch /run/stop; wait $first; wait $second
            pause refused
            flock -n idle true; flock -n busy true
            """);
    rival.awaitPause("contending");
    absent.awaitPause("opened");

    server.kill();
    absent.process().terminate();
    server.start();
    rival.resume();
    rival.awaitPause("written");
    // nfs4j holds back every open until the grace period has ended, and that record with it.
    assertThat(tables.number("SELECT count(*) FROM client WHERE position('absent' IN key) > 0"))
        .as("records of the absent client")
        .isEqualTo(Needs.ENGINE.equals("native") ? 1 : 0);
    rival.resume();
    rival.awaitPause("refused");

    for (Guest holder : holders) {
      holder.resume();
      holder.finish().succeeded();
    }
    rival.resume();
    assertThat(rival.finish().succeeded()).doesNotContain("got");
  }

  @Test
  void fileThatAnotherClientRemovesStaysReadableUntilItIsClosed() throws Exception {
    Guest reader =
        client.start(
            """
            check() { echo 3 >/proc/sys/vm/drop_caches; cmp - <(seq 100000); }
            seq 100000 >file
            exec 3<file 4<file
            pause opened
            check <&3
            pause read
            check <&4
            """);
    reader.awaitPause("opened");
    client.run("rm file").succeeded();
    reader.resume();
    reader.awaitPause("read");

    server.kill();
    assertThat(tables.number("SELECT count(*) FROM orphan")).isOne();
    server.start();
    reader.resume();

    reader.finish().succeeded();
    Eventually.await(
        "the file is deleted",
        () -> tables.number("SELECT count(*) FROM inode WHERE type = 'f'") == 0);
  }

  /**
   * With these options a write returns once the server has it in several unstable parts. Closing
   * any copy of the descriptor would commit them, so the writer starts no other process.
   */
  @Test
  void sigtermFlushesUnstableWrites() throws Exception {
    Guest writer =
        new KernelClient(sandbox, server, "--vers=4.1", "--options=write=wait,wsize=4096")
            .start(
                """
                python3 -uc 'import os
                os.write(os.open("file", os.O_CREAT | os.O_WRONLY), b"y\\n" * 32768)
                print(open("/proc/meminfo").read(), "paused written", sep="")
                input()'
                """);
    writer.awaitPause("written");
    assertThat(writer.process().out()).as("not committed").containsPattern("Writeback: +64 kB");

    server.stop();
    writer.process().terminate(); // So it cannot send them again.
    server.start();

    client.run("cmp file <(yes | head -c 64K)").succeeded();
  }
}
