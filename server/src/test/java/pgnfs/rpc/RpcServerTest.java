package pgnfs.rpc;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.RpcClient.LAST_FRAGMENT;
import static pgnfs.wire.RpcClient.words;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.testing.Eventually;
import pgnfs.wire.RpcClient;

class RpcServerTest extends RpcFixture {
  private static Bytes parseWords(String text) {
    return words(Arrays.stream(text.split(" +")).mapToInt(Integer::parseInt).toArray());
  }

  /** Each side is what follows the xid and the message type (RFC 5531 9). */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      textBlock =
          """
          SUCCESS,           2 400000 2 0 0 0 0 0,                  0 0 0 0
          RPC_MISMATCH,      3 400000 2 0 0 0 0 0,                  1 0 2 2
          PROG_UNAVAIL,      2 400001 2 0 0 0 0 0,                  0 0 0 1
          PROG_MISMATCH,     2 400000 3 0 0 0 0 0,                  0 0 0 2 2 4
          PROC_UNAVAIL,      2 400000 2 99 0 0 0 0,                 0 0 0 3
          no arguments,      2 400000 2 1 0 0 0 0,                  0 0 0 4
          huge argument,     2 400000 2 1 0 0 0 0 2147483647,       0 0 0 4
          short header,      2 400000,                              0 0 0 4
          unknown flavor,    2 400000 2 0 6 0 0 0,                  1 1 1
          huge credential,   2 400000 2 0 1 2147483647 0 0,         1 1 1
          huge group count,  2 400000 2 0 1 20 0 0 0 0 99999999 0 0, 1 1 1
          wrong verifier,    2 400000 2 0 0 0 1 0,                  1 1 3
          no verifier,       2 400000 2 0 0 0,                      1 1 3
          """)
  void callGetsItsRpcStatusAndTheConnectionGoesOn(String name, String call, String reply)
      throws IOException {
    RpcClient client = connect();
    client.send(parseWords("7 0 " + call));
    assertThat(client.receive().toHex()).isEqualTo(parseWords("7 1 " + reply).toHex());
    assertEchoes(client, 3);
  }

  @Test
  void credentialsReachTheProgramWithUpToSixteenGroups() throws IOException {
    RpcClient client = connect().as(new Caller(-2, 1, Collections.nCopies(16, 5)));
    client.send(message(client, 1, ProbeProgram.WHOAMI));
    assertThat(client.results(1).rest()).isEqualTo(words(-2, 16));
    client.send(message(client.as(null), 2, ProbeProgram.WHOAMI));
    assertThat(client.results(2).remaining()).isZero();
    client.as(new Caller(1, 1, Collections.nCopies(17, 5)));
    client.send(message(client, 3, ProbeProgram.WHOAMI));
    assertThat(client.receive()).isEqualTo(words(3, 1, 1, 1, 1));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 8_200, 70_001, 1 << 20})
  void callOfAnySizeArrivesWhole(int length) throws IOException {
    assertEchoes(connect(), length);
  }

  @Test
  void fragmentsAreJoinedHoweverTheyArrive() throws IOException {
    RpcClient client = connect();
    Bytes call = message(client, 1, ProbeProgram.ECHO, 4, 42);
    Bytes stream =
        Bytes.concat(
            List.of(
                words(5),
                call.slice(0, 5),
                words(0, call.length() - 5),
                call.slice(5, call.length() - 5),
                words(LAST_FRAGMENT)));
    for (int i = 0; i < stream.length(); i++) {
      client.sendRaw(stream.slice(i, 1));
    }
    assertThat(client.results(1).rest()).isEqualTo(words(4, 42));
  }

  /** The cases are huge marks, an empty record, and a message that is neither call nor reply. */
  @ParameterizedTest
  @ValueSource(strings = {"-1", "2147483647", "-2147483648", "-2147483640 1 2"})
  void streamThatIsNotRpcIsClosedWhileOthersGoOn(String stream) throws IOException {
    RpcClient other = connect();
    RpcClient client = connect();
    client.sendRaw(parseWords(stream));
    assertThat(client.awaitClose()).isZero();
    assertEchoes(other, MIB);
  }

  @Test
  void fragmentsThatAddUpToTooMuchCloseTheConnection() throws IOException {
    RpcClient client = connect();
    client.sendRaw(words(MIB), Bytes.wrap(new byte[MIB]), words(MIB));
    assertThat(client.awaitClose()).isZero();
  }

  @Test
  void taskThatWouldBlockResumesOnAWorker() throws IOException {
    RpcClient client = connect();
    client.send(message(client, 1, ProbeProgram.RESUMED));
    assertThat(client.results(1).rest()).isEqualTo(words(1, 2));
  }

  @Test
  void unexpectedFailureIsASystemErrorWithoutResults() throws IOException {
    program.failure = new IllegalStateException("thrown by a test");
    RpcClient client = connect();
    client.send(message(client, 1, ProbeProgram.FAILING));
    assertThat(client.receive()).isEqualTo(words(1, 1, 0, 0, 0, 5));
  }

  @Test
  void programCanCallTheClientBackAndLearnsOfTheClose() throws Exception {
    RpcClient client = connect();
    assertEchoes(client, 1);
    RpcConnection connection = requireNonNull(program.lastConnection);
    var reply = new CompletableFuture<Bytes>();
    connection.onReply(reply::complete);

    assertThat(connection.send(words(9, 0, 2))).isTrue();
    assertThat(client.receive()).isEqualTo(words(9, 0, 2));
    client.send(words(9, 1, 0));
    assertThat(reply.get()).isEqualTo(words(9, 1, 0));

    client.close();
    Eventually.await("the server sees the close", () -> !connection.isOpen());
    assertThat(connection.send(words(10, 0, 2))).isFalse();
  }
}
