package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Outcome;
import pgnfs.system.KernelShell.Place;

/**
 * The embedded database on small disks that fill up while a client writes. Its write-ahead log has
 * one of its own, so that each test can choose what runs out.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelFullDiskIT {
  private static final String TABLES = "/run/tables";
  private static final String LOG = "/run/log";
  private static final String CLUSTER = TABLES + "/data/cluster";

  /** The mebibytes that the database keeps free beside its tables. */
  private static final int MARGIN = 32;

  private static final String FULL = "No space left on device";

  /** Writes files of 1 MiB until one fails or it is told to stop, and lists those that did not. */
  private static final String WRITER =
      """
      rm -f /run/stop; : >/run/acknowledged
      for name in {1..200}; do
        [ ! -e /run/stop ] && dd if=/run/source of=$name bs=1M conv=fsync status=none || break
        echo $name >>/run/acknowledged
      done""";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private PrivateMachine machine;
  private Pgnfs pgnfs;
  private Place root;

  @BeforeAll
  void serve() throws Exception {
    KernelClient.checkMachine();
    machine = new PrivateMachine(sandbox);
    host(
        "for disk in %s %s; do mkdir $disk; mount -t tmpfs -o size=512M none $disk; done"
            .formatted(TABLES, LOG));
    sandbox.add(new DataDirectory(machine.path(TABLES + "/data")));
    pgnfs = Pgnfs.on(sandbox, new DataDirectory(Path.of(TABLES, "data"))).through(machine.entry());
    pgnfs.run("volume", "list").succeeded();
    host("cd %s; mv pg_wal %s; ln -s %s/pg_wal".formatted(CLUSTER, LOG, LOG));
    root =
        new KernelShell(
                new KernelClient(sandbox, pgnfs.serve(), "--no-mount").through(machine.entry()))
            .mount("data", "4.2");
    root.run("head -c 1M /dev/urandom >/run/source");
  }

  @AfterEach
  void nothingIsDamaged() throws Exception {
    enlargeDisks();
    assertThat(pgnfs.run("check", "--data").succeeded()).contains("no damage");
  }

  @Test
  void fullTablesRefuseWritesUntilThereIsRoom() throws Exception {
    Place here = root.directory("room");
    leave(TABLES, MARGIN + 12);
    assertThat(here.run(WRITER)).contains(FULL);
    assertAcknowledgedFilesAreWhole(here);

    host("rm " + TABLES + "/ballast");
    here.run("cp /run/source again; cold; cmp /run/source again");
  }

  @Test
  void removingFilesMakesRoomOnAFullDisk() throws Exception {
    Place here = root.directory("remove");
    leave(TABLES, MARGIN + 12);
    assertThat(here.run(WRITER)).contains(FULL);

    here.run("rm *");
    // A transaction that is open at that moment can keep one VACUUM from freeing the room.
    Outcome retried =
        here.attempt(
            """
            head -c 6M /dev/urandom >/run/large
            for attempt in {1..10}; do cp /run/large again && break; sleep 0.5; done
            cold; cmp /run/large again""");
    assertThat(retried.status())
        .as("%s%s", retried.out(), Files.readString(machine.path(CLUSTER + "/server.log")))
        .isZero();
  }

  @Test
  void fullLogRefusesWritesAndIfItStopsTheDatabaseClientsWait() throws Exception {
    Place here = root.directory("log");
    here.run("cp /run/source before; touch doomed");
    leave(LOG, 0);
    assertThat(here.run(WRITER)).contains(FULL);
    assertThat(Files.readString(machine.path(CLUSTER + "/server.log"))).doesNotContain("PANIC");

    // PostgreSQL cannot go on without its log, and crashes. It must then restart on a full disk.
    pgnfs.start(
        "sql",
        "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal() FROM generate_series(1, 99)");
    host(
        "timeout 120 sh -c 'until grep -qs PANIC %s/server.log*; do sleep 0.1; done'"
            .formatted(CLUSTER));
    leave(TABLES, 0);
    // Even entering the mount may have to wait now.
    new Place(here.shell(), "/")
        .run(
            "{ rm %s/doomed; touch /run/ended; } >/run/complaints 2>&1 & sleep 1"
                .formatted(here.path()));

    enlargeDisks();
    assertThat(
            here.run(
                "timeout 60 sh -c 'until [ -e /run/ended ]; do sleep 0.2; done'; cat /run/complaints"))
        .isEmpty();
    here.run(
        "echo before >>/run/acknowledged; cp /run/source again; echo again >>/run/acknowledged");
    assertAcknowledgedFilesAreWhole(here);
  }

  private void enlargeDisks() throws Exception {
    host(
        "for disk in %s %s; do rm -f $disk/ballast; mount -o remount,size=512M $disk; done"
            .formatted(TABLES, LOG));
  }

  /** Leaves so many mebibytes free on a disk, which has a file {@code ballast} of 48 more. */
  private void leave(String disk, int mebibytes) throws Exception {
    host(
        """
        mount -o remount,size=$(($(df -k --output=used %1$s | tail -n 1) + %2$d))K %1$s
        head -c 48M /dev/zero >%1$s/ballast || true"""
            .formatted(disk, (mebibytes + 48) << 10));
  }

  private static void assertAcknowledgedFilesAreWhole(Place here) throws Exception {
    String source = here.run("md5sum </run/source").split(" ")[0];
    assertThat(here.run("cold; xargs -r md5sum </run/acknowledged").lines())
        .isNotEmpty()
        .allMatch(line -> line.startsWith(source));
  }

  private void host(String script) throws Exception {
    machine.start(script).finish().succeeded();
  }
}
