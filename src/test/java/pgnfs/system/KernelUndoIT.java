package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Outcome;
import pgnfs.testing.TestDatabase;

/** Forks, undo and a volume's settings, by the commands and under a mount. */
class KernelUndoIT {
  private static final Page PAGE = new Page("undo.md");
  private static final String AS_STRANGER = "setpriv --reuid=1003 --regid=1003 --clear-groups ";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);
  private KernelShell shell;
  private KernelShell.Place data;

  @BeforeEach
  void mount() throws Exception {
    shell = new KernelShell(sandbox, pgnfs.serve());
    data = shell.mount("data", "4.2");
  }

  @Test
  void manualGetsADeletedDirectoryBack() throws Exception {
    List<String> commands = PAGE.blocks("sh");
    pgnfs.shell(commands.get(0)).succeeded();
    data.run(
        """
        umask 0; mkdir -p reports/2026; echo draft >reports/2026/q3.txt; echo all >reports/summary.txt
        echo final >reports/2026/q3.txt
        %s rm -r reports
        echo stays >later"""
            .formatted(AS_STRANGER));

    String printed =
        pgnfs.shell(String.join("", commands.subList(1, commands.size()))).succeededQuietly();
    assertThat(printed)
        .containsPattern(
            "directory +2 names +0777 +uid 0 from 127.0.0.1\n- +\\S+ +deleted .* uid 1003 from 127.0.0.1\n")
        .contains(PAGE.blocks("text").get(1), "Restored data:/reports to 20");
    assertThat(data.run("cold; cat reports/2026/q3.txt reports/summary.txt later"))
        .isEqualTo("final\nall\nstays\n");
  }

  @Test
  void forkOfAnInstantIsMountedChangedAndOutlivesItsOrigin() throws Exception {
    pgnfs.run("volume", "set", "data", "--history=1h").succeededQuietly();
    data.run("echo old >file");
    String now = pgnfs.with("TZ", "Asia/Tokyo").shell("date '+%F %T.%6N'").succeeded().strip();
    data.run("echo new >file");
    assertThat(pgnfs.run("volume", "create", "staging", "--from", "data@" + now).succeededQuietly())
        .contains("as a fork of data at 20");
    pgnfs.run("snapshot", "create", "data", "then", "--at", now).succeededQuietly();
    assertThat(pgnfs.shell("pgnfs export 'data@" + now + "' - | tar -xO").succeeded())
        .isEqualTo("old\n");
    assertThat(shell.mount("staging", "3").run("echo more >>file; cat file"))
        .isEqualTo("old\nmore\n");
    assertThat(data.run("cat file .snapshots/then/file")).isEqualTo("new\nold\n");

    JsonNode fork =
        Json.named(Json.parse(pgnfs.run("volume", "list", "--json").succeededQuietly()), "staging");
    assertThat(fork.at("/origin/volume").asText()).isEqualTo("data");
    assertThat(fork.path("used_bytes").asLong()).isEqualTo(9);
    Outcome deletion =
        pgnfs.shell("echo y | pgnfs volume delete data && pgnfs vacuum && pgnfs check --data");
    assertThat(deletion.err()).contains("and its 1 snapshot (then)");
    assertThat(deletion.succeeded()).contains("no damage");
    assertThat(pgnfs.run("volume", "show", "staging").succeededQuietly())
        .containsPattern("Forked from: +a deleted volume")
        .containsPattern("History: +1h of any size; it goes back to 20");
  }

  @Test
  void mountFollowsARenameAndReadOnly() throws Exception {
    data.run("echo kept >file");
    pgnfs.run("volume", "rename", "data", "frozen").succeededQuietly();
    pgnfs.run("volume", "set", "frozen", "--read-only").succeededQuietly();
    for (KernelShell.Place place : List.of(data, shell.mount("frozen", "3"))) {
      assertThat(place.run("cold; cat file")).isEqualTo("kept\n");
      assertThat(place.attempt("mkdir new").out()).contains("Read-only file system");
      place.run("no test -w file");
    }
    pgnfs.run("volume", "set", "frozen", "--read-only=off").succeededQuietly();
    data.run("cold; mkdir new");
  }

  @Test
  void closedFileIsClosedInThePastAndTheFeedTellsOfIt() throws Exception {
    Needs.nativeEngine("nfs4j does not tell storage of a close");
    pgnfs.run("volume", "set", "data", "--feed=1h").succeededQuietly();
    data.run("echo token >file; cat file");
    pgnfs.run("snapshot", "create", "data", "open").succeededQuietly();
    data.run(
        "chmod 600 file; cat .snapshots/open/file; no " + AS_STRANGER + "cat .snapshots/open/file");

    Application sql = sandbox.add(new Application(database.address()));
    assertThat(sql.column("SELECT concat_ws(' ', kind, uid, client) FROM pgnfs.audit('data')"))
        .containsExactly(
            "create 0 127.0.0.1",
            "write 0 127.0.0.1",
            "close 0 127.0.0.1",
            "attributes 0 127.0.0.1");
    assertThat(
            Json.parse(pgnfs.run("diff", "data", "open", "--json").succeededQuietly())
                .at("/0/kind")
                .asText())
        .isEqualTo("attributes");
  }
}
