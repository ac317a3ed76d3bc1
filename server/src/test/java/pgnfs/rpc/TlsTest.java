package pgnfs.rpc;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.Security;
import java.time.Duration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.StandardConstants;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.net.Limits;
import pgnfs.testing.Eventually;
import pgnfs.tls.Certificates;
import pgnfs.wire.Authority;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

/** RPC with TLS, against Java's own client. */
class TlsTest extends RpcFixture {
  private static final Bytes PROBE = RpcClient.tlsProbe(ProbeProgram.NUMBER, 2);
  private static final Bytes BAD_CREDENTIAL = xdr(1, 1, 1, 1, 1);
  private static final String KEY_LIMITS = "jdk.tls.keyLimits";

  @TempDir private Path directory;
  private Authority authority;
  private SSLContext anonymous;

  @BeforeEach
  void serve() throws Exception {
    authority = new Authority(directory.resolve("ours")).issue("localhost");
    anonymous = authority.client(null);
    serve(LIMITS);
  }

  private void serve(RpcLimits limits) throws IOException {
    var certificates =
        new Certificates(
            authority.certificate("localhost"),
            authority.key("localhost"),
            authority.certificate());
    start(limits, new RpcSecurity(null, certificates));
  }

  @Test
  void upgradedConnectionCarriesCallsOfEverySizeAcrossNewKeys() throws Exception {
    RpcClient client = connect();
    client.call(ProbeProgram.NUMBER, 2, 0, out -> {});
    SSLSocket socket = upgrade(client, anonymous);
    assertThat(socket.getSession().getProtocol()).isEqualTo("TLSv1.3");
    assertThat(socket.getApplicationProtocol()).isEqualTo("sunrpc");
    for (int length : List.of(0, 1, 16_384, 100_001, MIB)) {
      assertEchoes(client, length);
      socket.startHandshake(); // In TLS 1.3, both sides then change their keys.
    }
    assertThat(channel()).isEqualTo(Origin.Channel.TLS);
  }

  @Test
  void repliesOfManyThreadsAndBeyondTheBudgetAllArrive() throws Exception {
    RpcClient client = connect();
    upgrade(client, anonymous);
    program.gate.countDown();
    int count = 200;
    for (int xid = 0; xid < count; xid++) {
      client.send(message(client, xid, xid % 5 == 0 ? ProbeProgram.LARGE : ProbeProgram.GATED));
    }
    Set<Integer> answered = new HashSet<>();
    for (int i = 0; i < count; i++) {
      answered.add(new XdrReader(client.receive()).readInt());
    }
    assertThat(answered).hasSize(count);
  }

  @Test
  void onlyACertificateOfTheTrustedAuthorityCounts() throws Exception {
    RpcClient known = connect();
    upgrade(known, authority.client(authority));
    assertEchoes(known, 1);
    assertThat(channel()).isEqualTo(Origin.Channel.MTLS);

    SSLContext unknown = authority.client(new Authority(directory.resolve("theirs")));
    RpcClient stranger = connect();
    assertThatThrownBy(
            () -> {
              upgrade(stranger, unknown);
              stranger.call(ProbeProgram.NUMBER, 2, ProbeProgram.LARGE, out -> {});
            })
        .isInstanceOf(IOException.class);
    assertThat(program.runs).hasValue(0);
  }

  @ParameterizedTest
  @CsvSource({
    "extendedKeyUsage=1.3.6.1.5.5.7.3.33, true",
    "'extendedKeyUsage=critical,1.3.6.1.5.5.7.3.33', true",
    "extendedKeyUsage=clientAuth, true",
    "extendedKeyUsage=1.3.6.1.5.5.7.3.34, false",
    "extendedKeyUsage=serverAuth, false",
    "keyUsage=keyAgreement, false"
  })
  void certificateCountsIfItsUsagesAreThoseOfAClient(String extension, boolean counts)
      throws Exception {
    SSLContext context = authority.client(authority, " -addext " + extension);
    RpcClient client = connect();
    ThrowingCallable call =
        () -> {
          upgrade(client, context);
          assertEchoes(client, 1);
        };
    if (counts) {
      assertThatCode(call).doesNotThrowAnyException();
      assertThat(channel()).isEqualTo(Origin.Channel.MTLS);
    } else {
      assertThatThrownBy(call).isInstanceOf(IOException.class);
    }
  }

  @Test
  void anyServerNameIsAccepted() throws Exception {
    for (String name : List.of("fd00::1", "192.0.2.1", "files.example.com.", "my_nfs")) {
      var raw = new SNIServerName(StandardConstants.SNI_HOST_NAME, Bytes.utf8(name).toArray()) {};
      RpcClient client = connect();
      client.startTls(ProbeProgram.NUMBER, 2, anonymous, it -> it.setServerNames(List.of(raw)));
      assertEchoes(client, 1);
    }
  }

  @ParameterizedTest(name = "from the client: {0}")
  @ValueSource(booleans = {false, true})
  void connectionEndsBeforeJavaWouldUpdateItsKeys(boolean fromClient) throws Exception {
    upgrade(connect(), anonymous); // Java keeps the limit that it finds at its first handshake.
    String usual = Security.getProperty(KEY_LIMITS);
    Security.setProperty(KEY_LIMITS, usual + ", AES/GCM/NoPadding KeyUpdate 2^23");
    try {
      Bytes load = Bytes.wrap(new byte[fromClient ? MIB : 0]);
      int procedure = fromClient ? 0 : ProbeProgram.LARGE;
      for (int round = 0; round < 2; round++) {
        RpcClient client = connect();
        upgrade(client, anonymous);
        ThrowingCallable call =
            () -> client.call(ProbeProgram.NUMBER, 2, procedure, out -> out.writeFixed(load));
        for (int mebibytes = 1; mebibytes < 4; mebibytes++) {
          assertThatCode(call).doesNotThrowAnyException();
        }
        assertThatThrownBy(call).isInstanceOf(IOException.class);
      }
    } finally {
      Security.setProperty(KEY_LIMITS, usual);
    }
  }

  @Test
  void olderTlsAndAnotherProtocolAreRefusedWithAnAlert() {
    assertThatThrownBy(
            () ->
                connect()
                    .startTls(
                        ProbeProgram.NUMBER,
                        2,
                        anonymous,
                        it -> it.setProtocols(new String[] {"TLSv1.2"})))
        .isInstanceOf(SSLException.class)
        .hasMessageContaining("protocol_version");
    assertThatThrownBy(
            () ->
                connect()
                    .startTls(
                        ProbeProgram.NUMBER,
                        2,
                        anonymous,
                        it -> it.setApplicationProtocols(new String[] {"h2"})))
        .isInstanceOf(SSLException.class)
        .hasMessageContaining("no_application_protocol");
  }

  @Test
  void probeIsRefusedUnderTlsAfterPlainWorkAndOnAnotherProcedure() throws Exception {
    RpcClient upgraded = connect();
    upgrade(upgraded, anonymous);
    RpcClient used = connect();
    assertEchoes(used, 1);
    for (RpcClient client : List.of(upgraded, used)) {
      client.send(PROBE);
      assertThat(client.receive()).isEqualTo(BAD_CREDENTIAL);
      assertEchoes(client, 1);
    }
    RpcClient fresh = connect();
    fresh.send(xdr(1, 0, 2, ProbeProgram.NUMBER, 2, ProbeProgram.LARGE, 7, 0, 0L));
    assertThat(fresh.receive()).isEqualTo(BAD_CREDENTIAL);
  }

  @Test
  void plainCallAfterTheProbeNeverRuns() throws Exception {
    RpcClient hasty = connect();
    Bytes call = RpcClient.record(message(hasty, 2, ProbeProgram.LARGE));
    hasty.sendRaw(RpcClient.record(PROBE), call);
    hasty.awaitClose();

    RpcClient patient = connect();
    patient.send(PROBE);
    patient.receive();
    patient.sendRaw(call, Bytes.wrap(new byte[64])); // Enough for what it seems to be to TLS.
    patient.awaitClose();
    assertThat(program.runs).hasValue(0);
  }

  /**
   * Java takes such a record, asks for another hello, and wants more room to write than TLS needs.
   */
  @Test
  void helloInARecordBeyondTheLimitOfTlsClosesTheConnection() throws Exception {
    String padding = "0015" + "4400" + "00".repeat(0x4400);
    // TLS 1.3, the group X25519, signatures by P-256, and no key share.
    String extensions =
        "002b0003020304" + "000a00040002001d" + "000d000400020403" + "003300020000" + padding;
    String hello = "0303" + "07".repeat(32) + "00" + "00021301" + "0100" + sized(4, extensions);
    RpcClient client = connect();
    client.send(PROBE);
    client.receive();
    client.sendRaw(
        Bytes.wrap(HexFormat.of().parseHex("160303" + sized(4, "01" + sized(6, hello)) + "16")));
    client.awaitClose();
    for (int i = 0; i < Runtime.getRuntime().availableProcessors(); i++) {
      assertEchoes(connect(), 1);
    }
  }

  private static String sized(int digits, String hex) {
    return HexFormat.of().toHexDigits(hex.length() / 2, digits) + hex;
  }

  @Test
  void handshakeThatNeverComesIsAStall() throws Exception {
    RpcClient client = connect();
    client.send(PROBE);
    client.receive();
    tick = Duration.ofMinutes(1);
    assertThat(client.awaitClose()).isZero();
    assertThat(Duration.ofNanos(nanos.get())).isLessThan(Limits.IDLE);
  }

  @Test
  void callsOfAClientThatDoesNotReadWaitUntilItDoes() throws Exception {
    RpcClient client = connect();
    upgrade(client, anonymous);
    int count = 100;
    for (int xid = 0; xid < count; xid++) {
      client.send(message(client, xid, ProbeProgram.LARGE)); // Each is a TLS record of its own.
    }
    for (int xid = 0; xid < count; xid++) {
      // The kernel's socket buffers hold some replies too.
      assertThat(program.runs.get() - xid).isLessThan(50);
      assertThat(client.results(xid).remaining()).isEqualTo(MIB);
    }
  }

  /** The clock stands still, so the connection is not closed for its stall. */
  @Test
  void clientThatAsksForNewKeysAndDoesNotReadIsDisconnected() throws Exception {
    stop();
    serve(new RpcLimits(100, 64 * MIB, 32 * MIB, MIB));
    RpcClient client = connect();
    SSLSocket socket = upgrade(client, anonymous);
    int large = 24; // More than the kernel's buffers take, and less than stops the reading.
    for (int xid = 0; xid < large; xid++) {
      client.send(message(client, xid, ProbeProgram.LARGE));
    }
    program.entered.acquire(large);
    RpcConnection connection = requireNonNull(program.lastConnection);
    try {
      for (int i = 0; i < 100; i++) {
        socket.startHandshake();
      }
    } catch (IOException e) {
      // The server was quicker than this loop.
    }
    Eventually.await("the connection is closed", () -> !connection.isOpen());
  }

  @Test
  void clientThatEndsTlsIsDisconnected() throws Exception {
    RpcClient client = connect();
    SSLSocket socket = upgrade(client, anonymous);
    assertEchoes(client, 1);
    socket.shutdownOutput();
    assertThat(client.awaitClose()).isZero();
  }

  @Test
  void newCertificateServesNewConnectionsAndLeavesOldOnes() throws Exception {
    RpcClient old = connect();
    upgrade(old, anonymous);
    Authority next = new Authority(directory.resolve("next")).issue("localhost");
    SSLContext trustsNext = next.client(null);
    Files.copy(
        next.key("localhost"), authority.key("localhost"), StandardCopyOption.REPLACE_EXISTING);
    Files.copy(
        next.certificate("localhost"),
        authority.certificate("localhost"),
        StandardCopyOption.REPLACE_EXISTING);

    Eventually.await("the new certificate is shown", () -> upgrades(trustsNext));
    assertEchoes(old, 1);
  }

  private boolean upgrades(SSLContext context) {
    try (RpcClient client = connect()) {
      return upgrade(client, context).isConnected();
    } catch (IOException e) {
      return false;
    }
  }

  private Origin.Channel channel() {
    return requireNonNull(program.lastConnection).origin().channel();
  }

  private static SSLSocket upgrade(RpcClient client, SSLContext context) throws IOException {
    return client.startTls(ProbeProgram.NUMBER, 2, context, parameters -> {});
  }
}
