package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.launch.Outcome;
import pgnfs.system.KernelShell.Place;
import pgnfs.testing.TestDatabase;

/** Snapshots and SQL, as the Linux client sees them. Each test has a directory of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelSnapshotsIT {
  private static final List<String> VERSIONS = List.of("3", "4.0", "4.1", "4.2");

  /** The first of each run of descriptors. */
  private static final int KEPT = 40;

  private static final int ADDED = 50;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);
  private final Map<String, Place> mounts = new HashMap<>();
  private KernelShell shell;
  private Application sql;

  @BeforeAll
  void mount() throws Exception {
    KernelClient.checkMachine();
    shell = new KernelShell(sandbox, pgnfs.serve());
    pgnfs.run("volume", "set", "data", "--history=1h", "--feed=1h").succeeded();
    sql = connect();
    for (String version : VERSIONS) {
      mounts.put(version, shell.mount("data", version));
    }
  }

  static List<String> versions() {
    return VERSIONS;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("versions")
  void deletedTreeIsCopiedBackFromItsSnapshot(String version) throws Exception {
    Place here = directory("recover", version);
    String describe =
        "find dir -printf '%p %y %m %U %n %T@ %l\\n' | sort; find dir -type f | sort | xargs md5sum";
    here.run(
        """
        mkdir -p dir/sub; echo one >dir/a; ln dir/a dir/sub/hard; ln -s a dir/soft
        head -c 1500K /dev/urandom >dir/sub/large; chown 5 dir/sub/large; chmod 640 dir/sub/large
        """);
    String before = here.run(describe);
    String snapshot = snapshot("recover", version);

    here.run("rm -r dir; cp -a " + snapshot + "/dir .");
    assertThat(here.run(describe)).isEqualTo(before).contains("dir/sub/large f 640 5 1");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("versions")
  void snapshotIsReadOnlyAndKeepsItsPermissions(String version) throws Exception {
    Place here = directory("frozen", version);
    here.run("echo old >file; chmod 600 file");
    String snapshot = snapshot("frozen", version);
    here.run("echo new >file; chmod 644 file");

    for (String change :
        List.of("touch new", "rm -f file", "chmod 777 file", "mv file other", "mkdir ../new")) {
      assertThat(here.attempt("cd " + snapshot + "; " + change).out())
          .as(change)
          .contains("Read-only file system");
    }
    assertThat(
            here.run(
                """
                cd %s
                no tee -a file <<<more >/dev/null
                no setpriv --reuid=5 cat file
                setpriv --reuid=5 cat ../../file
                cat file
                """
                    .formatted(snapshot)))
        .isEqualTo("new\nold\n");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("versions")
  void findAndRmStayOutOfSnapshots(String version) throws Exception {
    Place here = directory("hidden", version);
    here.run("mkdir dir; echo kept >dir/file");
    String snapshot = snapshot("hidden", version);

    // The client now has .snapshots in its own cache of names.
    assertThat(here.run("cat dir/" + snapshot + "/file")).isEqualTo("kept\n");
    assertThat(here.run("find .")).isEqualTo(".\n./dir\n./dir/file\n");
    assertThat(here.run("rm -r dir; ls -A; cat " + snapshot + "/dir/file")).isEqualTo("kept\n");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("versions")
  void instantShowsWhatWasCommittedByThen(String version) throws Exception {
    Place here = directory("travel", version);
    here.run("echo first >file");
    Instant between = Instant.now();
    here.run("echo second >file");

    // History alone gives a new directory no .snapshots of its own.
    assertThat(here.run("cat ../.snapshots/@" + between + "/${PWD##*/}/file file"))
        .isEqualTo("first\nsecond\n");
    for (Duration away : List.of(Duration.ofHours(-2), Duration.ofHours(2))) {
      assertThat(here.attempt("ls ../.snapshots/@" + between.plus(away)).out())
          .contains("No such file");
    }
  }

  @Test
  void restoreKeepsAnOpenFileAndSavesWhatItReplaces() throws Exception {
    List<Place> places = new ArrayList<>();
    for (String version : VERSIONS) {
      places.add(directory("restore", version));
    }
    for (Place here : places) {
      here.run("echo monday >kept; echo monday >removed; echo monday >seen");
    }
    pgnfs.run("snapshot", "create", "data", "monday").succeeded();
    for (int i = 0; i < places.size(); i++) {
      places.get(i).run("echo tuesday >kept; rm removed; echo tuesday >added");
      places.get(i).open(KEPT + i, "kept");
      places.get(i).open(ADDED + i, "added");
    }
    // Linux keeps its pages of a file that it has open for writing, whatever the server says.
    places.get(0).run("cold");
    for (Place here : places) {
      assertThat(here.run("echo friday >seen; cat seen")).isEqualTo("friday\n");
    }

    String printed = pgnfs.run("snapshot", "restore", "data", "monday").succeeded();
    String saved = printed.replaceAll("(?s).*(before-restore-\\S+)\\.\n", ".snapshots/$1");

    for (int i = 0; i < places.size(); i++) {
      Place here = places.get(i);
      // Like any change from elsewhere, it shows once the client asks again.
      assertThat(
              here.run(
                  "stat --cached=never . kept >/dev/null; ls; cat removed seen; cat <&"
                      + (KEPT + i)))
          .isEqualTo("kept\nremoved\nseen\nmonday\nmonday\nmonday\n");
      assertThat(here.run("echo wednesday >&" + (KEPT + i) + "; sync kept; cat kept"))
          .isEqualTo("monday\nwednesday\n");
      assertThat(here.attempt("cold; cat <&" + (ADDED + i)).out()).contains("Stale file handle");
      assertThat(here.run("cat " + saved + "/{kept,added}")).isEqualTo("tuesday\ntuesday\n");
      here.close(KEPT + i);
      here.close(ADDED + i);
    }
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"3", "4.2"})
  void sixteenOpenTransactionsHoldUpNobodyAndShowOnceCommitted(String version) throws Exception {
    String name = "open-" + version;
    Place here = shell.mount("data", version, "lookupcache=positive").directory(name);
    List<Application> writers = new ArrayList<>();
    for (int i = 1; i <= 16; i++) {
      Application writer = connect();
      writer.run(
          "BEGIN; SELECT pgnfs.write_file('data', '/%s/sql%d', '%d,')".formatted(name, i, i));
      writers.add(writer);
    }

    // Anybody who waited for them would wait for ever.
    here.run("touch nfs1 nfs2");
    String snapshot = snapshot("open", version);
    assertThat(here.run("no cat sql{1..16}; ls")).isEqualTo("nfs1\nnfs2\n");

    for (Application writer : writers) {
      writer.run("COMMIT");
      writer.close();
    }
    sql.run("SELECT pgnfs.sync('data')");
    assertThat(here.run("cat sql{1..16}")).isEqualTo("1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,");
    assertThat(here.run("ls " + snapshot)).isEqualTo("nfs1\nnfs2\n");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("versions")
  void fileThatSqlReplacesStaysWholeForItsReaderAndIsNewAtTheNextOpen(String version)
      throws Exception {
    String name = "replace-" + version;
    Place here = mounts.get(version).directory(name);
    here.run("head -c 3M /dev/zero | tr '\\0' A >file");
    here.open(60, "file");
    here.run("cold; stat file; head -c 1 <&60");

    sql.run(
        "SELECT pgnfs.write_file('data', '/%s/file', repeat('B', 3 << 20)::bytea)".formatted(name));
    sql.run("SELECT pgnfs.sync('data')");

    assertThat(here.run("head -c 1 file")).isEqualTo("B");
    Outcome rest = here.attempt("set -o pipefail; tr -s AB <&60");
    here.close(60);
    if (version.equals("3") && rest.status() != 0) {
      // NFSv3 has no open that could keep the old file. Any pages that were read before are old.
      assertThat(rest.out()).matches("A?tr: read error: Stale file handle\n");
    } else {
      assertThat(rest.succeeded()).isEqualTo("A");
    }
  }

  @Test
  void manualsWorkerNeverReadsHalfOfASlowUpload() throws Exception {
    Place root = mounts.get("4.2");
    Application worker = connect();
    String step = example("INSERT INTO received");
    root.run("mkdir inbox");
    worker.run(example("CREATE TABLE progress"));
    worker.run("LISTEN pgnfs_changes");

    root.open(30, "inbox/report.part");
    for (String piece : List.of("one", "two")) {
      root.run("echo " + piece + " >&30; sync inbox/report.part");
      worker.awaitNotification();
      worker.run(step);
      assertThat(worker.column("SELECT cursor = pgnfs.last_change('data') FROM progress"))
          .containsExactly("t");
      assertThat(worker.column("SELECT path FROM received")).isEmpty();
    }
    root.run("echo three >&30");
    root.close(30);
    root.run("mv inbox/report.part inbox/report");
    worker.awaitNotification();
    worker.run(step);

    assertThat(worker.column("SELECT path || ' ' || convert_from(contents, 'UTF8') FROM received"))
        .containsExactly("/inbox/report one\ntwo\nthree\n");
  }

  private Place directory(String test, String version) throws Exception {
    return mounts.get(version).directory(test + "-" + version);
  }

  /** Takes a snapshot, and returns its path from any directory. */
  private String snapshot(String test, String version) throws SQLException {
    sql.run("SELECT pgnfs.create_snapshot('data', '" + test + "-" + version + "')");
    return ".snapshots/" + test + "-" + version;
  }

  private Application connect() throws SQLException {
    return sandbox.add(new Application(database.address()));
  }

  private static String example(String containing) throws IOException {
    return Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(Path.of("../../docs/feed.md")))
        .results()
        .map(block -> block.group(1))
        .filter(block -> block.contains(containing))
        .findFirst()
        .orElseThrow();
  }
}
