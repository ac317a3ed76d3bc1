package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.launch.Child;
import pgnfs.launch.Server;
import pgnfs.testing.TestDatabase;

/** Each mistake gets one sentence and a failing status, with no stack trace and no password. */
class BadInputIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.emptyDatabase();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database).with("PGNFS_PORT", "0");

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          serve --port=70000                         | a number from 0 to 65535
          serve --cache-size=lots                    | a size such as
          serve --cache-size=10G                     | raise java -Xmx
          serve --durability=none                    | strict or relaxed
          serve --engine=kernel                      | native or nfs4j
          serve --exports=absent                     | absent does not exist
          serve --database=ann:secret@db             | must look like postgres://
          serve --databse=postgres://ann:secret@db/x | Unknown option
          url --database a=b password=my secret      | password=...
          url --database=x --data-dir=y              | not both
          volume create a/b                          | letters, digits
          volume create a --mode=999                 | an octal mode
          volume create a --owner=ann                | such as 1000:1000
          """)
  void mistakeOnTheCommandLine(String line, String hint) throws Exception {
    assertThat(pgnfs.run(line.split(" ")).refused()).contains(hint).doesNotContain("secret");
  }

  @Test
  void mistakeInAnExportsFileNamesItsLine() throws Exception {
    Files.writeString(
        sandbox.path("exports"), "# Ours\n/data 127.0.0.1(rw)\n/data 127.0.0.2(wr)\n");

    assertThat(pgnfs.run("serve", "--exports=exports").refused())
        .contains("exports", "line 3", "wr");
  }

  @Test
  @DisabledIfSystemProperty(
      named = "pgnfs.engine",
      matches = "nfs4j",
      disabledReason = "This jar has the engine.")
  void jarWithoutNfs4jSaysHowToBuildOne() throws Exception {
    assertThat(pgnfs.run("serve", "--engine=nfs4j").refused()).contains("-Pnfs4j");
  }

  @Test
  void portInUse() throws Exception {
    try (ServerSocket taken = listen()) {
      assertThat(pgnfs.run("serve", "--port=" + taken.getLocalPort()).refused())
          .contains("127.0.0.1:" + taken.getLocalPort(), "in use");
    }
  }

  @Test
  void unreachableDatabase() throws Exception {
    int port;
    try (ServerSocket free = listen()) {
      port = free.getLocalPort();
    }
    String flag = "--database=postgres://ann:secret@127.0.0.1:" + port + "/files";

    assertThat(pgnfs.run("serve", flag).refused())
        .contains("Cannot reach")
        .doesNotContain("secret");
  }

  @Test
  void unreachableDatabaseIsWaitedForOnRequest() throws Exception {
    TestDatabase.administer("ALTER ROLE " + database.name() + " CONNECTION LIMIT 0");
    Child server = pgnfs.with("PGNFS_WAIT_FOR_DATABASE", "1").start("serve", "--wait-for-database");
    server.awaitOutput("Cannot reach .* Waiting for it");

    TestDatabase.administer("ALTER ROLE " + database.name() + " CONNECTION LIMIT -1");

    server.awaitOutput(Server.READY);
  }

  @Test
  void wrongPasswordIsNotWaitedFor() throws Exception {
    String url =
        database.address().with(database.name(), database.name(), "secret").urlWithPassword();

    assertThat(pgnfs.run("serve", "--wait-for-database", "--database=" + url).refused())
        .contains("password", "is wrong")
        .doesNotContain("secret");
  }

  @Test
  void missingPrivilege() throws Exception {
    TestDatabase.administer(
        "REVOKE CREATE ON DATABASE " + database.name() + " FROM " + database.name());

    assertThat(pgnfs.run("serve").refused()).contains("CREATE ON DATABASE");
  }

  @Test
  void schemaNewerThanTheJar() throws Exception {
    pgnfs.run("volume", "list").succeeded();
    try (Connection connection = database.address().connect();
        Statement statement = connection.createStatement()) {
      statement.execute(
          """
          INSERT INTO pgnfs_store.schema_history
                 (installed_rank, version, description, type, script, installed_by, execution_time, success)
          VALUES (9999, '9999', 'future', 'SQL', 'V9999__future.sql', 'test', 0, true)""");
    }

    assertThat(pgnfs.run("serve").refused()).contains("newer");
  }

  @Test
  void volumeThatExists() throws Exception {
    pgnfs.run("volume", "create", "photos").succeeded();

    assertThat(pgnfs.run("volume", "create", "photos").refused()).contains("photos", "already");
  }

  @Test
  void dataDirectoryThatIsAFile() throws Exception {
    Path file = Files.createFile(sandbox.path("file"));

    assertThat(pgnfs.run("serve", "--data-dir=" + file).refused()).contains("is not a directory");
  }

  private static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
  }
}
