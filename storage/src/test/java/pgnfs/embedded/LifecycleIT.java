package pgnfs.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.base.UserError;
import pgnfs.db.url.ConnectionFailures;
import pgnfs.db.url.DatabaseAddress;

/** What one process can show. The whole-system tests cover kills and processes side by side. */
@Timeout(300)
class LifecycleIT {
  @TempDir Path directory;

  @Test
  void bundledServerIsSafeAndKeepsItsMajorVersion() throws Exception {
    DatabaseAddress address;
    try (var database = EmbeddedDatabase.open(directory, Binaries.bundled())) {
      address = database.address();
      assertThat(query(address, "SHOW server_version")).startsWith("18.7");
      assertThat(query(address, "SELECT datcollate FROM pg_database WHERE datname = 'pgnfs'"))
          .isEqualTo("C");
      for (String setting : List.of("fsync", "full_page_writes", "data_checksums")) {
        assertThat(query(address, "SHOW " + setting)).as(setting).isEqualTo("on");
      }
    }
    assertThatThrownBy(address::connect).isInstanceOf(SQLException.class);

    try (var database = open()) {
      assertThat(database.address()).hasToString(address.toString());
      assertThat(query(address, "SHOW server_version")).startsWith("18.");
    }
  }

  @Test
  void directoryOfAnUnavailableVersionIsExplained() throws Exception {
    Files.writeString(
        Files.createDirectory(directory.resolve("cluster")).resolve("PG_VERSION"), "16\n");
    Files.writeString(directory.resolve("pgnfs.password"), "x");

    assertThatThrownBy(() -> EmbeddedDatabase.open(directory, Binaries.bundled()))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("needs PostgreSQL 16");
  }

  @Test
  void startsDespiteAnInterruptedInitdbAReusedPidAndATakenPort() throws Exception {
    Path abandoned = Files.createDirectories(directory.resolve("initializing-1/base"));
    open().close();
    assertThat(abandoned).doesNotExist();
    Files.writeString(
        directory.resolve("cluster/postmaster.pid"), ProcessHandle.current().pid() + "\n");

    try (var squatter = new ServerSocket()) {
      int port = Integer.parseInt(Files.readString(directory.resolve("pgnfs.port")).strip());
      squatter.bind(new InetSocketAddress("127.0.0.1", port));
      try (var database = open()) {
        assertThat(query(database.address(), "SHOW port")).isNotEqualTo(Integer.toString(port));
      }
    }
  }

  @Test
  void killedServerReturnsOnItsPortThoughABackendIsBusy() throws Exception {
    try (var database = open();
        Connection busy = database.address().connect()) {
      database.supervise();
      DatabaseAddress address = database.address();
      query(address, "CREATE TABLE kept AS SELECT 'yes' AS answer");
      killBeside(busy, address).get();
      awaitAnswer(address, "SELECT answer FROM kept", "yes");
    }
  }

  @Test
  void closingJustAfterAKillLeavesNothingOfTheServer() throws Exception {
    try (var database = open();
        Connection busy = database.address().connect()) {
      var endless = killBeside(busy, database.address());
      database.close();
      assertThat(directory.resolve("cluster/postmaster.pid")).doesNotExist();
      endless.get();
    }
  }

  /** Kills the postmaster while a backend is too busy to notice, and tells when that has ended. */
  private CompletableFuture<Void> killBeside(Connection busy, DatabaseAddress address)
      throws Exception {
    var endless =
        CompletableFuture.runAsync(
            () ->
                assertThatThrownBy(
                        () -> busy.createStatement().execute("DO $$ BEGIN LOOP END LOOP; END $$"))
                    .isInstanceOf(SQLException.class));
    awaitAnswer(address, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'DO %'", "1");
    var processes = new Processes(directory.resolve("cluster"));
    processes.postmaster().orElseThrow().destroyForcibly();
    while (processes.postmaster().isPresent()) {
      Thread.sleep(5);
    }
    return endless;
  }

  @Test
  void settingsFollowTheMachine() {
    assertThat(Tuning.settings(512, 2048, 2000))
        .contains("shared_buffers = 64MB", "max_wal_size = 204MB");
    assertThat(Tuning.settings(1 << 20, 1 << 20, 1 << 19))
        .contains("shared_buffers = 256MB", "wal_buffers = 64MB", "max_wal_size = 1024MB");
    assertThat(Tuning.settings(512, 1 << 20, 1000))
        .contains("max_wal_size = 125MB", "wal_buffers = 15MB");
    assertThat(Tuning.settings(512, 200, 160))
        .contains("max_wal_size = 48MB", "checkpoint_completion_target = 0\n");
  }

  private EmbeddedDatabase open() {
    return EmbeddedDatabase.open(directory, Binaries.installedOrBundled());
  }

  private static void awaitAnswer(DatabaseAddress address, String sql, String expected)
      throws Exception {
    while (true) {
      try {
        if (query(address, sql).equals(expected)) {
          return;
        }
      } catch (SQLException e) {
        assertThat(ConnectionFailures.explain(address, e).isOutage()).as(e.toString()).isTrue();
      }
      Thread.sleep(50);
    }
  }

  private static String query(DatabaseAddress address, String sql) throws SQLException {
    try (Connection connection = address.connect();
        Statement statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getString(1)
          : "";
    }
  }
}
