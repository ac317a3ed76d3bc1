package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.testing.TestDatabase;

/** What the commands print when all is well. */
class CommandsIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.emptyDatabase();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);

  @Test
  void helpAndVersionShowNoPassword() throws Exception {
    assertThat(pgnfs.run("--version").succeededQuietly())
        .isEqualTo("pgnfs " + System.getProperty("pgnfs.version") + "\n");
    assertThat(pgnfs.run("--help").succeededQuietly()).contains("serve", "volume", "url");
    assertThat(pgnfs.run("volume", "create", "--help").succeededQuietly())
        .contains("--owner", "--database", "-h, --help")
        .doesNotContain(database.address().properties().getProperty("password"));
  }

  @Test
  void serveSaysHowToMountAndWhoIsTrustedAndStopsQuietly() throws Exception {
    Server server = pgnfs.serve();

    assertThat(server.stop().succeededQuietly())
        .contains(
            "127.0.0.1:" + server.port(), database.address().toString(), "127.0.0.1:/data /mnt")
        .containsIgnoringCase("local mounts, root and pgnfs's own user");
  }

  @Test
  void flagOverridesItsVariable() throws Exception {
    pgnfs.with("PGNFS_SERVER", "east").with("PGNFS_DATA_DIR", "");

    assertThat(pgnfs.run("volume", "create", "a").succeeded())
        .isEqualTo("Created the volume a in the database " + database.address() + ".\n");
    pgnfs.run("volume", "create", "b", "--server=west").succeeded();

    assertThat(pgnfs.run("volume", "list").succeededQuietly())
        .containsPattern("a +east .*\nb +west ");
  }

  @Test
  void deleteAsksFirst() throws Exception {
    pgnfs.run("volume", "create", "photos").succeeded();

    Outcome unanswered = pgnfs.run("volume", "delete", "photos");
    assertThat(unanswered.status()).isOne();
    assertThat(unanswered.err())
        .contains("Delete the volume photos", database.address().toString(), "Nothing was deleted");

    Child answered = pgnfs.start("volume", "delete", "photos");
    answered.type("y");
    assertThat(answered.finish().succeeded()).startsWith("Deleted the volume photos from");
    assertThat(pgnfs.run("volume", "delete", "photos").refused()).contains("no volume photos");
  }
}
