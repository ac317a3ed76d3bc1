package pgnfs.rpc;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.RpcClient.LAST_FRAGMENT;
import static pgnfs.wire.RpcClient.record;
import static pgnfs.wire.RpcClient.words;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.net.Limits;
import pgnfs.net.Workers;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

class BackPressureTest extends RpcFixture {
  /** Room for one large call and one large reply. */
  private static final RpcLimits TIGHT = new RpcLimits(100, MIB * 3 / 2, MIB * 3 / 2, MIB);

  private static void sendMany(RpcClient client, int procedure, int count) throws IOException {
    client.sendRaw(
        IntStream.range(0, count)
            .mapToObj(xid -> record(message(client, xid, procedure)))
            .toArray(Bytes[]::new));
  }

  /** Returns a client that has begun a record of the given length. */
  private RpcClient halfSend(int length) throws IOException {
    RpcClient client = connect();
    client.sendRaw(record(message(client, 1, 0)), words(LAST_FRAGMENT | length, 1));
    client.results(1);
    return client;
  }

  @Test
  void replyFromTheIoThreadDoesNotCutIntoOneThatAWorkerHasPartlySent() throws Exception {
    start(new RpcLimits(100, 64 * MIB, 32 * MIB, MIB));
    RpcClient client = connect();
    int large = 24; // More than the kernel's buffers take.
    List<Bytes> calls = new ArrayList<>();
    for (int xid = 0; xid <= large; xid++) {
      int procedure = xid < large ? ProbeProgram.LARGE_ON_WORKER : ProbeProgram.GATED_ON_IO_THREAD;
      calls.add(RpcClient.record(message(client, xid, procedure)));
    }
    client.sendRaw(Bytes.concat(calls));
    program.entered.acquire(large + 1);
    Thread.sleep(200); // Lets the workers fill the socket. Too short a wait can only pass the test.
    program.gate.countDown();

    Bytes zeros = Bytes.wrap(new byte[MIB]);
    for (int i = 0; i <= large; i++) {
      var reply = new XdrReader(client.receive());
      boolean isLarge = reply.readInt() < large;
      assertThat(reply.readFixed(20)).isEqualTo(RpcClient.words(1, 0, 0, 0, 0));
      assertThat(!isLarge || reply.rest().equals(zeros)).as("reply %d is whole", i).isTrue();
    }
  }

  @Test
  void callsOfAClientThatDoesNotReadWaitUntilItDoes() throws Exception {
    RpcClient client = connect();
    sendMany(client, ProbeProgram.LARGE, 300);
    program.entered.acquire();
    assertEchoes(connect(), MIB);
    for (int xid = 0; xid < 300; xid++) {
      // The kernel's socket buffers hold some replies too.
      assertThat(program.runs.get() - xid).isLessThan(50);
      assertThat(client.results(xid).remaining()).isEqualTo(MIB);
    }
  }

  @Test
  void oneConnectionCannotOccupyEveryWorker() throws Exception {
    RpcClient greedy = connect();
    sendMany(greedy, ProbeProgram.GATED, 300);
    program.entered.acquire(Limits.CONNECTION_CALLS);
    RpcClient other = connect();
    other.send(message(other, 1, ProbeProgram.RESUMED));
    other.results(1);
    assertThat(program.runs).hasValue(Limits.CONNECTION_CALLS);

    program.gate.countDown();
    var xids = new HashSet<Integer>();
    for (int i = 0; i < 300; i++) {
      xids.add(new XdrReader(greedy.receive()).readInt());
    }
    assertThat(xids).hasSize(300);
  }

  @Test
  void clientsThatNeedMoreThanTheTotalTakeTurns() throws Exception {
    start(TIGHT);
    var sessions = new ArrayList<Callable<Boolean>>();
    for (int i = 0; i < 16; i++) {
      RpcClient client = connect();
      sessions.add(
          () -> {
            for (int round = 0; round < 8; round++) {
              assertEchoes(client, MIB >> round);
            }
            return true;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Boolean> session : threads.invokeAll(sessions)) {
      assertThat(session.get()).isTrue();
    }
    threads.shutdown();
  }

  @Test
  void halfSentRecordHoldsUpNoSmallCallAndYieldsToALargeOne() throws IOException {
    start(TIGHT);
    RpcClient stalled = halfSend(MIB);
    RpcClient other = connect();
    assertEchoes(other, 4096);
    tick = Duration.ofSeconds(2);
    assertEchoes(other, MIB);
    assertThat(stalled.awaitClose()).isZero();
  }

  @Test
  void unreadRepliesYieldToAnotherClient() throws Exception {
    start(TIGHT);
    RpcClient stalled = connect();
    sendMany(stalled, ProbeProgram.LARGE, 100);
    program.entered.acquire();
    RpcConnection connection = requireNonNull(program.lastConnection);
    tick = Duration.ofSeconds(2);
    RpcClient other = connect();
    // The two take turns until the socket buffers are full. Only the close lets this one go on.
    for (int round = 0; round < 100 && connection.isOpen(); round++) {
      assertEchoes(other, MIB);
    }
    assertThat(stalled.awaitClose()).isLessThan(100L * MIB);
  }

  @Test
  void closedConnectionsGiveTheirMemoryBack() throws Exception {
    start(TIGHT);
    for (int round = 0; round < 20; round++) {
      halfSend(MIB).close();
      try (RpcClient reader = connect()) {
        sendMany(reader, ProbeProgram.LARGE, 30);
        reader.results(0);
      }
    }
    assertEchoes(connect(), MIB);
  }

  @Test
  void stalledConnectionIsClosedInTheEndButAnIdleOneNotYet() throws IOException {
    RpcClient idle = connect();
    RpcClient stalled = halfSend(100);
    tick = Limits.STALL;
    assertThat(stalled.awaitClose()).isZero();
    assertEchoes(idle, 1);
  }

  @Test
  void idleConnectionIsClosedAfterHours() throws IOException {
    RpcClient idle = connect();
    assertEchoes(idle, 1);
    tick = Limits.IDLE;
    assertThat(idle.awaitClose()).isZero();
  }

  /** The clock stands still, so no stalled connection is closed. */
  @Test
  void oneAddressCannotTakeAllTheMemory() throws IOException {
    for (int i = 0; i < 30; i++) {
      halfSend(MIB);
    }
    assertEchoes(connectFrom("127.0.0.2"), MIB);
  }

  @Test
  void addressesTakeTurnsAtTheWorkers() throws Exception {
    var workers = new Workers(1, Thread::new);
    var gate = new CountDownLatch(1);
    var order = new LinkedBlockingQueue<String>();
    for (String address :
        List.of("127.0.0.1", "127.0.0.1", "127.0.0.1", "127.0.0.1", "127.0.0.2")) {
      workers.execute(
          InetAddress.getByName(address),
          () -> {
            Uninterruptibles.awaitUninterruptibly(gate);
            order.add(address);
          });
    }
    gate.countDown();
    assertThat(List.of(order.take(), order.take(), order.take())).endsWith("127.0.0.2");
    workers.close();
  }

  @Test
  void atTheLimitTheAddressWithTheMostConnectionsLosesOne() throws IOException {
    start(new RpcLimits(3, MIB, MIB, MIB));
    tick = Duration.ofMillis(1);
    RpcClient quiet = connectFrom("127.0.0.2");
    assertEchoes(quiet, 1);
    for (int i = 0; i < 10; i++) {
      assertEchoes(connect(), 1);
    }
    assertEchoes(quiet, 1);
  }

  @Test
  void slowClientThatKeepsSendingIsNotTakenForAStalledOne() throws Exception {
    RpcClient slow = connect();
    Bytes call = record(Bytes.concat(List.of(message(slow, 1, 0), Bytes.wrap(new byte[MIB]))));
    // Each sweep then counts for a quarter of the limit, and the call takes eight of them.
    tick = Limits.STALL.dividedBy(4);
    for (int at = 0; at < call.length(); at += MIB / 16) {
      slow.sendRaw(call.slice(at, Math.min(MIB / 16, call.length() - at)));
      Thread.sleep(250);
    }
    assertThat(slow.results(1).remaining()).isZero();
  }

  @Test
  void atTheLimitANewConnectionReplacesTheQuietest() throws IOException {
    start(new RpcLimits(2, MIB, MIB, MIB));
    tick = Duration.ofMillis(1);
    RpcClient quiet = connect();
    assertEchoes(quiet, 1);
    RpcClient active = connect();
    assertEchoes(active, 1);
    assertEchoes(connect(), 1);
    assertThat(quiet.awaitClose()).isZero();
    assertEchoes(active, 1);
  }

  @Test
  void connectionCountsUntilItsCallsHaveEnded() throws Exception {
    start(new RpcLimits(1, MIB, MIB, MIB));
    try (RpcClient first = connect()) {
      sendMany(first, ProbeProgram.GATED, 1);
      program.entered.acquire();
    }
    assertThat(connect().awaitClose()).isZero();
  }
}
