package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.maintenance.Checker;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

/** Import and export as commands: pipes, locales, other users, terminals and kills. */
class TransferIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database).with("LC_ALL", "C");

  @BeforeEach
  void createVolume() {
    try (Database open = Database.open(database.address(), 2)) {
      new Catalog(open, InstantSource.system())
          .create(new VolumeName("data"), NewVolume.openToAll("default"));
    }
  }

  @AfterEach
  void checkVolume() {
    List<Object> damage = new ArrayList<>();
    try (Database open = Database.open(database.address(), 2)) {
      new Checker(open, InstantSource.system()).check(new VolumeName("data"), true, damage::add);
    }
    assertThat(damage).isEmpty();
  }

  @Test
  void namesThatTheLocaleCannotDecodeSurviveArgumentsAndPipes() throws Exception {
    String script =
        """
        n=$'caf\\xc3\\xa9 \\xff'
        mkdir -p "$n/in $n" && cd "$n" && echo text >"in $n/$n"
        pgnfs import data "in $n" --subdir="$n"
        pgnfs export data - --subdir "$n" | gzip | pgnfs import data - --subdir copy
        pgnfs export data "out $n" --no-same-owner
        cat "out $n/$n/$n" "out $n/copy/$n"
        """;
    Outcome outcome = pgnfs.shell(script);
    assertThat(outcome.succeeded())
        .startsWith("Imported 2 files (5 B) into the volume data")
        .endsWith("text\ntext\n");
    assertThat(outcome.err()).startsWith("Exported 5 files").hasLineCount(1);
  }

  @Test
  void killedImportShowsNoHalfFileAndIsRunAgain() throws Exception {
    pgnfs
        .shell("mkdir in; head -c 40M /dev/urandom >in/large; tar -cf in.tar -C in .; mkfifo pipe")
        .succeeded();
    Child importing = pgnfs.start("import", "data", "pipe");
    sandbox.start(List.of("sh", "-c", "exec >pipe; head -c 30M in.tar; exec cat"), Map.of());
    String names = "SELECT string_agg(name, ' ') FROM pgnfs.list('data', '/')";
    try (var tables = new Tables(database)) {
      Eventually.await(
          "three batches are stored", () -> tables.number("SELECT count(*) FROM extent") == 24);
      importing.close();
      assertThat(tables.text(names)).matches("\\.pgnfs-partial-\\w+");

      pgnfs
          .shell("pgnfs import data in.tar; pgnfs export data - | tar -xO ./large | cmp - in/large")
          .succeededQuietly();
      assertThat(tables.text(names)).isEqualTo("large");
      assertThat(tables.number("SELECT count(*) FROM blob")).isEqualTo(40);
    }
  }

  @Test
  void ordinaryUserIsToldWhatCouldNotBeKept() throws Exception {
    Needs.root();
    pgnfs
        .shell("mkdir in; touch in/f; chmod 4755 in/f; mknod in/null c 1 3; pgnfs import data in")
        .succeeded();
    Outcome outcome =
        Pgnfs.asOrdinaryUser(sandbox, sandbox.path("home"))
            .with("PGNFS_DATABASE", database.url())
            .run("export", "data", "home/out");
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err())
        .contains(
            "./f: its owner",
            "./f: its mode is 755 instead of 4755",
            "./null: left out",
            "not all was carried over");
    assertThat(sandbox.path("home/out/f")).exists();
  }

  @Test
  void terminalGetsProgressButNoArchive() throws Exception {
    Needs.programs("script");
    String shown =
        pgnfs
            .shell("mkdir in; script -qec 'pgnfs import data in; ! pgnfs export data -' /dev/null")
            .succeeded();
    assertThat(shown)
        .contains("\r\033[K", "B/s", "Imported 1 file", "Standard output is a terminal");
  }

  @Test
  void mountedClientSeesWhatIsImported() throws Exception {
    KernelClient.checkMachine();
    Server server = pgnfs.serve();
    KernelClient.Guest guest =
        new KernelClient(sandbox, server, "--options=actimeo=0")
            .start("echo old >f; exec 3<f; ls; pause mounted; ls; cat f d/g - <&3; stat -c %h d/g");
    guest.awaitPause("mounted");
    pgnfs
        .shell("mkdir -p in/d; echo new >in/f; ln in/f in/d/g; pgnfs import data in")
        .succeededQuietly();
    guest.resume();
    assertThat(guest.finish().succeeded()).endsWith("d\nf\nnew\nnew\nold\n2\n");
  }
}
