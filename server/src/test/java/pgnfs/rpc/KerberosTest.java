package pgnfs.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.GssSession.DATA;
import static pgnfs.wire.GssSession.DESTROY;
import static pgnfs.wire.GssSession.KRB5;
import static pgnfs.wire.GssSession.KRB5I;
import static pgnfs.wire.GssSession.KRB5P;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.kerberos.Kerberos;
import pgnfs.rpc.gss.GssAuthenticator;
import pgnfs.wire.GssSession;
import pgnfs.wire.Kdc;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

/** RPCSEC_GSS, with tickets from a real KDC. */
class KerberosTest extends RpcFixture {
  private static final int XID = 7;
  private static final int GARBAGE_ARGS = 4;
  private static final int CREDPROBLEM = 13;
  private static final int CTXPROBLEM = 14;

  private static Kdc kdc;

  private Path table;
  private RpcClient client;

  @BeforeAll
  static void startKdc(@TempDir Path directory) throws IOException {
    kdc = new Kdc(directory, "alice", "daemon", "daemon/admin", "1", "stranger-to-pgnfs");
  }

  @AfterAll
  static void stopKdc() {
    if (kdc != null) {
      kdc.close();
    }
  }

  @BeforeEach
  void serve(@TempDir Path directory) throws IOException {
    table = Files.writeString(directory.resolve("table"), "alice@PGNFS.TEST 1000 100,27,44");
    var kerberos = new Kerberos(kdc.keytab(Kdc.SERVICE), table);
    start(LIMITS, new RpcSecurity(new GssAuthenticator(kerberos, ticker), null));
    client = connect();
  }

  @ParameterizedTest
  @ValueSource(ints = {KRB5, KRB5I, KRB5P})
  void eachServiceCarriesCallsOfEverySize(int service) throws Exception {
    GssSession session = session("alice", service);
    int sequence = 0;
    for (int length : List.of(0, 1, 15, 4097, MIB)) {
      byte[] data = new byte[length];
      new Random(length).nextBytes(data);
      Bytes arguments = opaque(Bytes.wrap(data));
      Bytes echo = call(session, sequence++, ProbeProgram.ECHO, arguments);
      assertThat(echo.equals(success(arguments))).as("the echo of %d bytes", length).isTrue();
    }
    assertThat(call(session, sequence, 99, Bytes.EMPTY)).as("PROC_UNAVAIL").isEqualTo(accepted(3));
  }

  @Test
  void principalIsMappedByTheTableThenByTheRuleAndElseToNobody() throws Exception {
    assertThat(whoIs("alice")).isEqualTo(success(xdr(1000, 2)));
    assertThat(whoIs("daemon")).as("an account of every Linux").isEqualTo(success(xdr(1, 0)));
    for (String unknown : List.of("daemon/admin", "1", "stranger-to-pgnfs")) {
      assertThat(whoIs(unknown)).as(unknown).isEqualTo(success(Bytes.EMPTY));
    }
  }

  @Test
  void changeOfTheTableReachesAContextThatExists() throws Exception {
    GssSession session = session("alice", KRB5);
    Files.writeString(table, "alice@PGNFS.TEST 1001 100");
    int sequence = 0;
    while (!call(session, sequence++, ProbeProgram.WHOAMI, Bytes.EMPTY)
        .equals(success(xdr(1001, 0)))) {
      assertThat(sequence).as("the calls as the old user").isLessThan(1000);
      Thread.sleep(50);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {KRB5, KRB5I, KRB5P})
  void replayedCallIsDroppedOnAnyConnection(int service) throws Exception {
    GssSession session = session("alice", service);
    Bytes recorded = session.protect(plain(ProbeProgram.LARGE, Bytes.EMPTY), DATA, 5);
    client.send(recorded);
    client.receive();

    for (RpcClient replayer : List.of(client, connect())) {
      replayer.send(recorded);
      assertEchoes(replayer, 1); // Its reply is the next one, so the replay had none.
    }
    assertThat(program.runs).hasValue(1);
  }

  @Test
  void callsMayOvertakeEachOtherWithinTheWindowOnly() throws Exception {
    GssSession session = session("alice", KRB5);
    for (int sequence : List.of(session.window(), 1, 3, 2)) {
      assertThat(call(session, sequence, 0, Bytes.EMPTY)).isEqualTo(accepted(0));
    }
    client.send(session.protect(plain(ProbeProgram.LARGE, Bytes.EMPTY), DATA, 0));
    assertThat(client.awaitClose()).isZero();
    assertThat(program.runs).hasValue(0);
  }

  @Test
  void retransmissionGetsTheFirstReplyButAnotherPrincipalDoesNot() throws Exception {
    program.gate.countDown();
    GssSession alice = session("alice", KRB5P);
    assertThat(call(alice, 1, ProbeProgram.GATED, Bytes.EMPTY)).isEqualTo(success(xdr(1)));
    assertThat(call(alice, 2, ProbeProgram.GATED, Bytes.EMPTY)).isEqualTo(success(xdr(1)));
    GssSession other = session("daemon", KRB5P);
    assertThat(call(other, 1, ProbeProgram.GATED, Bytes.EMPTY)).isEqualTo(success(xdr(2)));
    client.as(null).send(plain(ProbeProgram.GATED, Bytes.EMPTY));
    assertThat(client.receive()).isEqualTo(success(xdr(3)));
  }

  @Test
  void changedHeaderIsRefusedAndUsesUpNoNumber() throws Exception {
    GssSession session = session("alice", KRB5);
    client.send(flip(session.protect(plain(0, Bytes.EMPTY), DATA, 1), 23));
    assertThat(client.receive()).isEqualTo(denied(CREDPROBLEM));
    assertThat(call(session, 1, 0, Bytes.EMPTY)).isEqualTo(accepted(0));
  }

  @ParameterizedTest
  @ValueSource(ints = {KRB5I, KRB5P})
  void changedOrBorrowedArgumentsAreGarbage(int service) throws Exception {
    GssSession session = session("alice", service);
    Bytes echo = plain(ProbeProgram.ECHO, xdr("x".repeat(200)));
    Bytes first = session.protect(echo, DATA, 1);
    client.send(flip(first, first.length() - 100));
    assertThat(session.open(client.receive(), 1)).isEqualTo(accepted(GARBAGE_ARGS));

    Bytes second = session.protect(echo, DATA, 2);
    int body = bodyOf(second);
    client.send(xdr(second.slice(0, body), first.slice(body, first.length() - body)));
    assertThat(session.open(client.receive(), 2)).isEqualTo(accepted(GARBAGE_ARGS));
  }

  @Test
  void contextEndsWithItsTimeItsNumbersOrAWish() throws Exception {
    GssSession destroyed = session("alice", KRB5I);
    client.send(destroyed.protect(plain(0, Bytes.EMPTY), DESTROY, 1));
    assertThat(destroyed.open(client.receive(), 1)).isEqualTo(accepted(0));
    assertThat(call(destroyed, 2, 0, Bytes.EMPTY)).isEqualTo(denied(CREDPROBLEM));

    GssSession session = session("alice", KRB5);
    assertThat(call(session, Integer.MIN_VALUE, 0, Bytes.EMPTY)).isEqualTo(denied(CTXPROBLEM));
    nanos.addAndGet(Duration.ofHours(1).minusSeconds(1).toNanos());
    assertThat(call(session, 1, 0, Bytes.EMPTY)).isEqualTo(accepted(0));
    nanos.addAndGet(Duration.ofSeconds(2).toNanos());
    assertThat(call(session, 2, 0, Bytes.EMPTY)).isEqualTo(denied(CREDPROBLEM));
  }

  @Test
  void replayedOrDamagedTicketMakesNoContext() throws Exception {
    Bytes recorded = session("alice", KRB5).initialCall();
    Bytes junk = GssSession.creation(ProbeProgram.NUMBER, 2, Bytes.utf8("no ticket"));
    for (Bytes offer : List.of(recorded, flip(recorded, recorded.length() / 2), junk)) {
      client.send(offer);
      assertThat(client.receive()).isEqualTo(xdr(1, 1, 0, 0L, 0, "", 13 << 16, 0L, ""));
    }
  }

  @Test
  void rotatedKeyIsUsedWithNoRestart() throws Exception {
    whoIs("alice");
    kdc.newKey(Kdc.SERVICE);
    assertThat(whoIs("alice")).isEqualTo(success(xdr(1000, 2)));
  }

  private GssSession session(String principal, int service) throws Exception {
    return new GssSession(kdc, principal, service, client, ProbeProgram.NUMBER, 2);
  }

  private Bytes whoIs(String principal) throws Exception {
    return call(session(principal, KRB5), 1, ProbeProgram.WHOAMI, Bytes.EMPTY);
  }

  private Bytes plain(int procedure, Bytes arguments) {
    return client.message(XID, ProbeProgram.NUMBER, 2, procedure, out -> out.writeFixed(arguments));
  }

  private Bytes call(GssSession session, int sequence, int procedure, Bytes arguments)
      throws Exception {
    client.send(session.protect(plain(procedure, arguments), DATA, sequence));
    return session.open(client.receive(), sequence);
  }

  private static int bodyOf(Bytes call) {
    var in = new XdrReader(call);
    in.readFixed(28);
    in.readOpaque(); // The credential,
    in.readInt();
    in.readOpaque(); // and the verifier.
    return call.length() - in.remaining();
  }

  private static Bytes flip(Bytes message, int index) {
    byte[] copy = message.toArray();
    copy[index] ^= 1;
    return Bytes.wrap(copy);
  }

  private static Bytes accepted(int status) {
    return xdr(XID, 1, 0, 0L, status);
  }

  private static Bytes success(Bytes results) {
    return xdr(accepted(0), results);
  }

  private static Bytes denied(int reason) {
    return xdr(XID, 1, 1, 1, reason);
  }
}
