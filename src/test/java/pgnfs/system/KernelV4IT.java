package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.system.KernelClient.Guest;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

/** What NFSv4.1 and 4.2 add, as the Linux client uses it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelV4IT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Tables tables;
  private Pgnfs pgnfs;
  private Server server;
  private KernelClient client;

  @BeforeAll
  void serve() throws Exception {
    KernelClient.checkMachine();
    TestDatabase database = sandbox.database();
    pgnfs = Pgnfs.on(sandbox, database);
    server = pgnfs.serve();
    tables = sandbox.add(new Tables(database));
    client = new KernelClient(sandbox, server, "--vers=4.2");
  }

  @Test
  void plainMountNegotiates42AndListsTheVolumes() throws Exception {
    pgnfs.run("volume", "create", "other").succeeded();

    Outcome outcome =
        new KernelClient(sandbox, server, "--no-mount")
            .run(
                """
                mount -t nfs -o port=$PORT $SERVER:/ $MNT
                findmnt -no OPTIONS $MNT | grep -o 'vers=[0-9.]*'
                ls $MNT
                echo text >$MNT/other/file
                ls $MNT/other
                """);

    assertThat(outcome.succeeded().lines()).containsExactly("vers=4.2", "data", "other", "file");
  }

  @Test
  void nconnectCarriesCallsOnEachConnection() throws Exception {
    Outcome outcome =
        new KernelClient(sandbox, server, "--vers=4.1", "--options=nconnect=4,wsize=65536")
            .run(
                """
                head -c 8M /dev/urandom | tee spread >/run/source
                echo 3 >/proc/sys/vm/drop_caches
                cmp spread /run/source
                awk '$1 == "xprt:" { print ($9 > 16 ? "busy" : "idle") }' /proc/self/mountstats
                """);

    assertThat(outcome.succeeded().lines()).hasSize(4).containsOnly("busy");
  }

  @Test
  void reflinkStoresNoNewContents() throws Exception {
    Needs.nativeEngine("CLONE");
    Guest guest =
        client.start(
            """
            head -c 8M /dev/urandom | tee original >/run/source
            pause written
            cp --reflink=always original clone
            rm original
            echo 3 >/proc/sys/vm/drop_caches
            cmp clone /run/source
            """);
    guest.awaitPause("written");
    long blobs = tables.number("SELECT count(*) FROM blob");
    guest.resume();

    guest.finish().succeeded();
    assertThat(tables.number("SELECT count(*) FROM blob")).isEqualTo(blobs);
  }

  /**
   * A client that expects a callback asks again by itself only after 30 s, when the waiter has
   * given up. Its replies to callbacks are the messages that it sent and that got no answer.
   */
  @Test
  void blockedLockerIsWokenByACallback() throws Exception {
    Needs.nativeEngine("CB_NOTIFY_LOCK");
    Guest holder = client.start("exec 3>contested; flock 3; pause locked");
    holder.awaitPause("locked");
    Guest waiter =
        client.start(
            """
            locks() { awk '$1 == "LOCK:" { print $2 }' /proc/self/mountstats; }
            callbacks() { awk '$1 == "xprt:" { print $8 - $9 }' /proc/self/mountstats; }
            exec 3>contested
            before=$(callbacks)
            flock -w 28 3 &
            until (($(locks) > 0)); do sleep .1; done
            pause refused
            wait $!
            echo "$(locks) LOCK calls, called back: $(($(callbacks) > before))"
            """);
    waiter.awaitPause("refused");

    holder.resume();
    holder.finish().succeeded();
    waiter.resume();

    assertThat(waiter.finish().succeeded()).endsWith("\n2 LOCK calls, called back: 1\n");
  }
}
