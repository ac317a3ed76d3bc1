package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.wire.Authority;

/** RPC with TLS, against a client on Python's ssl, which shares no code with the server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TlsIT {
  private static final Path CLIENT = Path.of("tools/read-over-tls").toAbsolutePath();

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Authority authority;
  private Pgnfs pgnfs;
  private Server server;

  @BeforeAll
  void serve() throws Exception {
    Needs.programs("python3");
    authority = new Authority(sandbox.path("ours")).issue("localhost").issue("client");
    pgnfs = Pgnfs.on(sandbox, sandbox.database());
    server =
        pgnfs.serve(
            "--tls-cert=" + authority.certificate("localhost"),
            "--tls-key=" + authority.key("localhost"),
            "--tls-client-ca=" + authority.certificate(),
            "--export=/data 127.0.0.1(xprtsec=tls) 127.0.0.2(xprtsec=mtls)");
    pgnfs
        .run(
            "sql",
            "SELECT pgnfs.write_file('data', '/file', convert_to(repeat('tls ', 50000), 'UTF8'))")
        .succeeded();
    pgnfs.run("sql", "SELECT pgnfs.sync('data')").succeeded();
  }

  @Test
  void clientUpgradesAndReadsAFile() throws Exception {
    assertThat(read("--ca=" + authority.certificate()).succeeded())
        .isEqualTo("TLSv1.3 sunrpc\n" + "tls ".repeat(50_000));
  }

  @Test
  void plainCallsAreRefused() throws Exception {
    assertThat(read().err()).containsAnyOf("AUTH_ERROR 5", "status 13");
    server.process().awaitUntil(() -> server.process().err().contains("by 'xprtsec='"));
  }

  @Test
  void ruleThatAsksForACertificateTakesOnlyAKnownOne() throws Exception {
    Authority other = new Authority(sandbox.path("theirs")).issue("client");
    assertThat(readAs(authority).succeeded()).endsWith("tls ");
    assertThat(read("--source=127.0.0.2", "--ca=" + authority.certificate()).err())
        .containsAnyOf("AUTH_ERROR 5", "status 13");
    assertThat(readAs(other).out()).doesNotContain("tls ");
    server
        .process()
        .awaitUntil(() -> server.process().err().contains("TLS handshake with 127.0.0.2 failed"));
  }

  @Test
  void ruleOrFlagThatLacksItsPartnerStopsTheStart() throws Exception {
    assertThat(pgnfs.run("serve", "--export=/data *(sec=krb5p)").refused()).contains("--keytab");
    assertThat(pgnfs.run("serve", "--tls-key=key").refused()).contains("needs --tls-cert");
  }

  private Outcome readAs(Authority issuer) throws Exception {
    return read(
        "--source=127.0.0.2",
        "--ca=" + authority.certificate(),
        "--cert=" + issuer.certificate("client"),
        "--key=" + issuer.key("client"));
  }

  private Outcome read(String... flags) throws Exception {
    List<String> command =
        Lists.newArrayList(CLIENT.toString(), "" + server.port(), "data", "file");
    command.addAll(List.of(flags));
    return sandbox.start(command, Map.of()).finish();
  }
}
