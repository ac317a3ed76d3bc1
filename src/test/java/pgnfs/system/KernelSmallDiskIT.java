package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.system.KernelShell.Place;

/** The embedded database with its tables and its write-ahead log on one small disk. */
class KernelSmallDiskIT {
  private static final String DISK = "/run/disk";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void clientFillsWhatDfShowsAndPostgresKeepsRunning() throws Exception {
    KernelClient.checkMachine();
    var machine = new PrivateMachine(sandbox);
    machine
        .start(
            "mkdir %1$s; mount -t tmpfs -o size=270M none %1$s; mkdir /run/more; head -c 30M /dev/urandom >/run/more/file"
                .formatted(DISK))
        .finish()
        .succeeded();
    sandbox.add(new DataDirectory(machine.path(DISK + "/data")));
    Pgnfs pgnfs =
        Pgnfs.on(sandbox, new DataDirectory(Path.of(DISK, "data"))).through(machine.entry());
    Place root =
        new KernelShell(
                new KernelClient(sandbox, pgnfs.serve(), "--no-mount").through(machine.entry()))
            .mount("data", "4.2");
    int shown = Integer.parseInt(root.run("df -m --output=avail . | tail -n 1").strip());

    root.run("head -c 1M /dev/urandom >/run/source; cp /run/source kept");
    assertThat(root.attempt("head -c 200M /dev/urandom | dd of=large bs=1M conv=fsync").out())
        .contains("No space left on device");
    assertThat(Integer.parseInt(root.run("du -m large | cut -f 1").strip()))
        .isBetween(shown * 2 / 3, shown + 16);
    assertThat(pgnfs.run("import", "data", "/run/more").err()).contains("disk is full");

    root.run(
        """
        rm large
        for attempt in {1..20}; do cp /run/source again && break; sleep 0.5; done
        cold; cmp /run/source again; cmp /run/source kept""");
    assertThat(Files.readString(machine.path(DISK + "/data/cluster/server.log")))
        .doesNotContain("No space left", "PANIC");
  }
}
