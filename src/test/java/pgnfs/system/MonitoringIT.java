package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Jmx;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.testing.Eventually;
import pgnfs.xdr.XdrWriter;

/** One server, as JMX, Prometheus, a browser and {@code pgnfs status} see it. */
@TestInstance(PER_CLASS)
class MonitoringIT {
  private static final Path PROJECT = Path.of("../..").toAbsolutePath().normalize();
  private static final Path RULES = PROJECT.resolve("docker/monitoring/alerts.yml");
  private static final Path DASHBOARD = PROJECT.resolve("docker/monitoring/dashboard.json");
  private static final Pattern METRIC = Pattern.compile("\\b(?:pgnfs|jvm|process)_[a-z0-9_]+");
  private static final String SERVER = "pgnfs:type=Server";

  private static final String HOSTILE_NAME = "<img src=x onerror=alert(1)>\033[2J\u202e";
  private static final String ESCAPES = "\\x1b[2J\\xe2\\x80\\xae";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.database());
  private Server server;
  private Http http;
  private Jmx jmx;
  private Libnfs client;

  @BeforeAll
  void startAndUseAServer() throws Exception {
    server =
        pgnfs.serve("--exports=" + Files.writeString(sandbox.path("exports"), "/ 127.0.0.1(rw)"));
    http = Http.of(server.process());
    jmx = sandbox.add(new Jmx(server.process()));
    client = new Libnfs(sandbox, server.port());
    client.write("data/first", "hello").succeeded();
    client.cat("data/first").succeeded();
    assertThat(client.cat("data/absent").status()).isNotZero();

    Socket hostile = sandbox.add(new Socket("127.0.0.1", server.port()));
    callNull(hostile, 100_003);
    callNull(hostile, 7);
    Eventually.await("the client is listed", () -> http.get("/status.json").contains("onerror"));
    jmx.invoke("java.lang:type=Memory", "gc");
  }

  @Test
  void mbeansMoveUnderLoad() throws Exception {
    String writes = "operation.duration,protocol=nfs3,operation=WRITE";
    String bytes = "volume.written,volume=data";
    double count = jmx.meter(writes, "Count");
    double seconds = jmx.meter(writes, "TotalTime");
    double written = jmx.meter(bytes, "Count");
    double commits = jmx.meter("commit.duration", "Count");

    client.write("data/large", "x".repeat(3 << 20)).succeeded();

    assertThat(jmx.meter(writes, "Count")).isGreaterThanOrEqualTo(count + 3);
    assertThat(jmx.meter(writes, "TotalTime")).isGreaterThan(seconds);
    assertThat(jmx.meter(bytes, "Count")).isEqualTo(written + (3 << 20));
    assertThat(jmx.meter("commit.duration", "Count")).isGreaterThan(commits);
    assertThat(jmx.meter("clients", "Value")).isOne();
    assertThat(
            http.metric(
                "pgnfs_operation_duration_seconds_count{operation=\"WRITE\",protocol=\"nfs3\"}"))
        .isEqualTo(jmx.meter(writes, "Count"));
  }

  @Test
  void droppingTheCachesMakesTheNextReadMiss() throws Exception {
    String misses = "cache.requests,cache=data,result=miss";
    client.cat("data/first").succeeded();
    double before = jmx.meter(misses, "Count");
    client.cat("data/first").succeeded();
    assertThat(jmx.meter(misses, "Count")).isEqualTo(before);

    jmx.invoke(SERVER, "dropCaches");
    assertThat(client.cat("data/first").succeeded()).isEqualTo("hello");
    assertThat(jmx.meter(misses, "Count")).isGreaterThan(before);
  }

  @Test
  void vacuumRunsAndShowsInTheStatus() throws Exception {
    assertThat((String) jmx.invoke(SERVER, "vacuum")).isNotBlank();
    assertThat(jmx.meter("maintenance.duration,task=vacuum-all", "Count")).isPositive();
    assertThat(pgnfs.run("status").succeededQuietly()).containsPattern("\nvacuum-all +\\d+ s ago");
  }

  @Test
  void reloadReturnsTheRulesOrTheMistake() throws Exception {
    Files.writeString(sandbox.path("exports"), "/ 127.0.0.1(wr)");
    assertThatThrownBy(() -> jmx.invoke(SERVER, "reloadExports")).hasMessageContaining("line 1");
    Files.writeString(sandbox.path("exports"), "/ 127.0.0.1(rw) 192.0.2.1(ro)");
    assertThat((String) jmx.invoke(SERVER, "reloadExports")).contains("192.0.2.1 may read");
  }

  @Test
  void everyMetricThatIsNamedExistsAndEveryOneOfOursIsInTheManual() throws Exception {
    String scrape = http.get("/metrics");
    List<String> series = matches(Pattern.compile("(?m)^\\w+"), scrape);
    for (Path file : List.of(RULES, DASHBOARD)) {
      assertThat(series).as("for %s", file).containsAll(matches(METRIC, Files.readString(file)));
    }
    List<String> ours =
        matches(Pattern.compile("(?<=# TYPE )pgnfs_\\w+"), scrape).stream()
            .filter(name -> !name.endsWith("_max"))
            .toList();
    String manual = Files.readString(PROJECT.resolve("docs/monitoring.md"));
    assertThat(matches(Pattern.compile("(?<=`)pgnfs_\\w+(?=`)"), manual)).hasSameElementsAs(ours);
  }

  @Test
  void promtoolAcceptsTheOutputAndTheDashboardsQueries() throws Exception {
    Needs.programs("promtool");
    Files.writeString(sandbox.path("scrape"), http.get("/metrics"));
    sandbox.run("sh", "-c", "promtool check metrics <scrape").succeededQuietly();

    var rules = new StringJoiner("\n", "groups:\n- name: dashboard\n  rules:\n", "\n");
    JsonObject dashboard = JsonParser.parseString(Files.readString(DASHBOARD)).getAsJsonObject();
    int count = 0;
    for (JsonElement panel : dashboard.getAsJsonArray("panels")) {
      if (panel.getAsJsonObject().has("targets")) {
        for (JsonElement target : panel.getAsJsonObject().getAsJsonArray("targets")) {
          String query = target.getAsJsonObject().get("expr").getAsString();
          rules.add(
              "  - {record: q%d, expr: %s}"
                  .formatted(count++, new JsonPrimitive(query.replace("$__rate_interval", "1m"))));
        }
      }
    }
    Files.writeString(sandbox.path("queries.yml"), rules.toString());
    assertThat(sandbox.run("promtool", "check", "rules", "queries.yml").succeeded())
        .containsPattern("[1-9]\\d* rules found");
  }

  @Test
  void promtoolAcceptsTheRulesAndSeesThemFire() throws Exception {
    Needs.programs("promtool");
    sandbox.run("promtool", "check", "rules", RULES.toString()).succeeded();
    sandbox
        .run("promtool", "test", "rules", PROJECT.resolve("src/test/alerts-test.yml").toString())
        .succeeded();
  }

  @Test
  void statusShowsTheServerItsVolumesAndItsClientAsText() throws Exception {
    String text = awaitStatus();
    assertThat(text)
        .matches("[ -~\n]*")
        .contains(
            "process " + server.process().pid() + " on ",
            "is serving on 127.0.0.1:" + server.port())
        .contains("<img src=x onerror=alert(1)>" + ESCAPES)
        .containsPattern("\ndata +default +[\\d.]+ (Mi)?B ");

    JsonObject status = JsonParser.parseString(awaitStatus("--json")).getAsJsonObject();
    JsonObject report = first(status, "servers").getAsJsonObject("report");
    assertThat(report.get("state").getAsString()).isEqualTo("serving");
    assertThat(first(report, "clients").get("address").getAsString()).isEqualTo("127.0.0.1");
    assertThat(first(status, "volumes").get("used_bytes").getAsLong()).isGreaterThanOrEqualTo(5);
  }

  @Test
  void pageDrawsItsChartsAndShowsAClientsNameAsText() throws Exception {
    Needs.programs("chromium");
    List<String> command =
        new ArrayList<>(
            List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-quic",
                "--user-data-dir=" + sandbox.path("browser"),
                "--enable-logging=stderr",
                "--virtual-time-budget=3000",
                "--dump-dom",
                http.url()));
    if (Needs.isRoot()) {
      command.add("--no-sandbox");
    }
    Outcome browser = sandbox.start(command, Map.of()).finish();

    assertThat(browser.succeeded())
        .contains(">serving</span>", ">data</td>", "&lt;img src=x onerror=alert(1)&gt;" + ESCAPES)
        .containsPattern("<path class=\"second\" d=\"M[\\d.]+,[\\d.]+")
        .doesNotContain("<img", "NaN", "undefined");
    // Errors of the script, and whatever the Content-Security-Policy blocked, would be here.
    assertThat(browser.err()).doesNotContain("CONSOLE");
  }

  /** The database hears of a client a moment after the page does. */
  private String awaitStatus(String... flags) throws Exception {
    String[] command = Stream.concat(Stream.of("status"), Stream.of(flags)).toArray(String[]::new);
    Eventually.await(
        "the report is stored", () -> http.get("/status.json").split("onerror").length > 2);
    return pgnfs.run(command).succeededQuietly();
  }

  private static JsonObject first(JsonObject parent, String array) {
    return parent.getAsJsonArray(array).get(0).getAsJsonObject();
  }

  private static List<String> matches(Pattern pattern, String text) {
    List<String> found = pattern.matcher(text).results().map(MatchResult::group).toList();
    assertThat(found).isNotEmpty();
    return found;
  }

  /** Calls procedure 0 of version 3 with an AUTH_SYS credential (RFC 5531 9, appendix A). */
  private static void callNull(Socket socket, int program) throws IOException {
    var credential = new XdrWriter().writeInt(0).writeString(HOSTILE_NAME).writeLong(0).writeInt(0);
    var call = new XdrWriter();
    IntStream.of(0, program, 0, 2, program, 3, 0, 1).forEach(call::writeInt);
    call.writeOpaque(credential.toBytes()).writeLong(0);
    call.patch(0, 1 << 31 | call.position() - Integer.BYTES);
    call.toBytes().writeTo(socket.getOutputStream());
  }
}
