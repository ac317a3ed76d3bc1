package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;
import pgnfs.testing.TestDatabase;

/** Probes, logs and reloads, through the events of a server's life. */
class OperatingIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);

  @Test
  void withoutItsDatabaseAServerIsLiveButNotReady() throws Exception {
    Relay relay = sandbox.add(new Relay(database::port));
    relay.goDown();
    Child server =
        pgnfs.start(
            "serve",
            "--port=0",
            "--wait-for-database",
            "--database=" + database.addressThrough(relay).urlWithPassword());
    Http http = Http.of(server);
    assertThat(http.readiness()).isEqualTo("503 waiting for database");
    assertThat(http.get("/livez")).isEqualTo("live\n");

    relay.comeUp();
    http.awaitReadiness("200 serving");
    assertThat(http.role()).isEqualTo("200 active 1");

    relay.goDown();
    http.awaitReadiness("503 waiting for database");
    assertThat(http.role()).isEqualTo("503 waiting for database");
    assertThat(http.get("/livez")).isEqualTo("live\n");
    assertThat(http.metric("pgnfs_state{server=\"default\",state=\"waiting_for_database\"}"))
        .isOne();
    assertThat(http.get("/status.json")).contains("\"database\":null");

    relay.comeUp();
    http.awaitReadiness("200 serving");
  }

  @Test
  void hangupReloadsTheExportsAndAMistakeLeavesTheOldRules() throws Exception {
    Path exports = Files.writeString(sandbox.path("exports"), "/data 192.0.2.1(rw)");
    // The tests themselves may run under nohup.
    Child server =
        pgnfs
            .through("env", "--default-signal=HUP")
            .start("serve", "--port=0", "--exports=exports", "--log-format=json");
    var client = new Libnfs(sandbox, Integer.parseInt(server.awaitOutput(Server.READY).group(1)));
    Http http = Http.of(server);
    assertThat(client.list("data").status()).isNotZero();

    Files.writeString(exports, "/data 127.0.0.1(rw)");
    server.signal("HUP");
    server.awaitOutput("Reloaded the export rules");
    client.write("data/a", "hello").succeeded();

    Files.writeString(exports, "# Ours\n/data 192.0.2.1(wr)");
    server.signal("HUP");
    Eventually.await(
        "the reload has failed", () -> http.metric("pgnfs_exports_reload_failed") == 1);
    assertThat(client.cat("data/a").succeeded()).isEqualTo("hello");

    Outcome outcome = server.terminate();
    assertThat(events(outcome.succeeded()))
        .extracting(event -> event.get("message").getAsString())
        .endsWith("Stopped.");
    assertThat(events(outcome.err()))
        .anyMatch(
            event ->
                event.has("rule") && event.get("rule").getAsString().equals("/data 127.0.0.1(rw)"))
        .anyMatch(
            event ->
                event
                    .get("message")
                    .getAsString()
                    .matches(".*line 2.*old export rules stay in force."));
  }

  @Test
  void defaultHttpPortIsWaitedForButAChosenOneMustBeFree() throws Exception {
    Child server;
    try (var taken = new ServerSocket(9049, 1, InetAddress.getByName("127.0.90.49"))) {
      pgnfs.with("PGNFS_BIND", "127.0.90.49").with("PGNFS_PORT", "0").with("PGNFS_HTTP_PORT", "");
      assertThat(pgnfs.run("serve", "--http-port=9049").refused())
          .contains("127.0.90.49:9049", "--http-port");
      server = pgnfs.start("serve");
      server.awaitOutput("(?s)no status page until it is free.*Serving");
    }
    assertThat(Http.of(server).url()).isEqualTo("http://127.0.90.49:9049");
    Http.of(server).awaitReadiness("200 serving");

    server.close();
    assertThat(pgnfs.run("status").succeededQuietly())
        .startsWith("Status of the database " + database.address())
        .contains("Server 'default': no process is active.\n\nVOLUME")
        .contains("\ndata ");
  }

  private static List<JsonObject> events(String log) {
    return log.lines().map(line -> JsonParser.parseString(line).getAsJsonObject()).toList();
  }
}
