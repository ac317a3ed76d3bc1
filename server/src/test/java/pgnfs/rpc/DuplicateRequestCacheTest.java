package pgnfs.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.fs.Caller;
import pgnfs.wire.RpcClient;

class DuplicateRequestCacheTest extends RpcFixture {
  /** Returns the number of the run whose reply the call got. */
  private int gated(RpcClient client, int xid, int argument) throws IOException {
    program.gate.countDown();
    client.send(message(client, xid, ProbeProgram.GATED, argument));
    return client.results(xid).readInt();
  }

  @Test
  void retransmissionOnANewConnectionGetsTheFirstReply() throws IOException {
    assertThat(gated(connect(), 1, 0)).isEqualTo(1);
    assertThat(gated(connect(), 1, 0)).isEqualTo(1);
  }

  @Test
  void duplicateOfARunningCallGetsItsReply() throws Exception {
    RpcClient first = connect();
    first.send(message(first, 1, ProbeProgram.GATED));
    program.entered.acquire();
    first.close();
    RpcClient second = connect();
    second.send(message(second, 1, ProbeProgram.GATED));
    assertEchoes(second, 1); // Calls start in order, so the duplicate is waiting now.

    program.gate.countDown();
    assertThat(second.results(1).readInt()).isEqualTo(1);
    assertThat(program.runs).hasValue(1);
  }

  @Test
  void otherXidArgumentsOrUserMakeAnotherCall() throws IOException {
    RpcClient client = connect();
    assertThat(gated(client, 1, 0)).isEqualTo(1);
    assertThat(gated(client, 2, 0)).isEqualTo(2);
    assertThat(gated(client, 1, 5)).isEqualTo(3);
    assertThat(gated(client.as(Caller.of(7, 0)), 1, 0)).isEqualTo(4);
  }

  @Test
  void replyIsForgottenAfterItsLifetime() throws IOException {
    RpcClient client = connect();
    gated(client, 1, 0);
    nanos.addAndGet(DuplicateRequestCache.LIFETIME.toNanos() + 1);
    assertThat(gated(client, 1, 0)).isEqualTo(2);
  }

  @Test
  void fullCacheForgetsItsOldestReplies() throws IOException {
    start(new RpcLimits(10, MIB, MIB, 2_000));
    RpcClient client = connect();
    for (int xid = 1; xid <= 20; xid++) {
      gated(client, xid, 0);
    }
    assertThat(gated(client, 20, 0)).isEqualTo(20);
    assertThat(gated(client, 1, 0)).isEqualTo(21);
  }

  @Test
  void unavailableStorageClosesTheConnectionAndIsNotRemembered() throws IOException {
    for (int attempt = 1; attempt <= 2; attempt++) {
      RpcClient client = connect();
      client.send(message(client, 1, ProbeProgram.FAILING));
      assertThat(client.awaitClose()).isZero();
      assertThat(program.runs).hasValue(attempt);
    }
  }
}
