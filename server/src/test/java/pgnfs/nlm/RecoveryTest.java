package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.xdr.XdrReader;

class RecoveryTest extends NlmFixture {
  /** Only root could send a datagram from a reserved port. */
  private static final String FROM_ANY_PORT = "/data 127.0.0.1(rw,no_root_squash,insecure)";

  @Test
  void hostIsToldOfARestartAndReclaimsWhileNewLocksWait() throws Exception {
    ann.lock();
    int before = serverState();
    restart();

    XdrReader notice = fake.await(NSM, 6);
    assertThat(notice.readOpaque()).isEqualTo(Bytes.utf8("127.0.0.1"));
    assertThat(notice.readInt()).isOdd().isGreaterThan(before).isEqualTo(serverState());
    assertThat(bob.lock()).isEqualTo(GRACE);
    assertThat(bob.test().readInt()).isEqualTo(GRACE);
    assertThat(bob.reclaim()).isEqualTo(DENIED);
    assertThat(ann.reclaim()).isEqualTo(GRANTED);
    advance(LEASE);
    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void hostThatReturnsLateGetsALeaseFromThen() throws Exception {
    ann.lock();
    restart();

    advance(LEASE.plusSeconds(20));
    assertThat(ann.reclaim()).isEqualTo(GRANTED);
    advance(LEASE.minusSeconds(1));
    assertThat(bob.lock()).isEqualTo(GRACE);
    advance(Duration.ofSeconds(1));
    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void hostThatWasCutOffHalfwayReclaimsOnlyThatHalfUntilItLocksAgain() throws Exception {
    ann.range(0, 1).lock();
    ann.range(5, 1).lock();
    restart();
    ann.range(0, 1).reclaim();
    advance(LEASE);
    restart();

    assertThat(ann.range(5, 1).reclaim()).isEqualTo(DENIED);
    assertThat(ann.range(0, 1).reclaim()).isEqualTo(GRANTED);
    advance(LEASE);
    assertThat(ann.range(5, 1).lock()).isEqualTo(GRANTED);
    restart();
    assertThat(ann.range(5, 1).reclaim()).isEqualTo(GRANTED);
  }

  @Test
  void reclaimThatConflictedIsRefusedAfterTheNextRestart() throws Exception {
    ann.range(0, 1).lock();
    bob.range(5, 1).lock();
    restart();
    assertThat(ann.range(0, 1).reclaim()).isEqualTo(GRANTED);
    assertThat(bob.range(0, 1).reclaim()).isEqualTo(DENIED);
    advance(LEASE);
    restart();

    assertThat(bob.range(0, 1).reclaim()).isEqualTo(DENIED);
    assertThat(ann.range(0, 1).reclaim()).isEqualTo(GRANTED);
  }

  @Test
  void noticeIsRepeatedUntilItArrives() throws Exception {
    ann.lock();
    fake.manner = FakeHost.Manner.ABSENT;
    restart();
    Eventually.await("a notice has failed", () -> fake.lookups.get() > 0);
    fake.manner = FakeHost.Manner.ACCEPTS;

    Eventually.await(
        "it is tried again",
        () -> {
          advance(Duration.ofSeconds(1));
          return fake.lookups.get() > 1;
        });
    assertThat(fake.await(NSM, 6).readOpaque()).isEqualTo(Bytes.utf8("127.0.0.1"));
  }

  @Test
  void hostThatMissedOneGracePeriodCannotReclaimInTheNext() throws Exception {
    ann.lock();
    restart();
    advance(LEASE.multipliedBy(3));

    assertThat(ann.reclaim()).isEqualTo(DENIED);
    assertThat(bob.lock()).isEqualTo(GRANTED);
    restart();

    assertThat(ann.reclaim()).isEqualTo(DENIED);
    assertThat(bob.reclaim()).isEqualTo(GRANTED);
  }

  @Test
  void recordLastsWhileTheHostHoldsALockAndAMinuteLonger() throws Exception {
    ann.lock();
    advance(Duration.ofHours(1));
    ann.unlock();
    advance(Duration.ofSeconds(59));
    assertThat(storage.active().clients().list()).hasSize(1);

    advance(Duration.ofSeconds(1));
    restart();
    assertThat(bob.lock()).isEqualTo(GRANTED);
  }

  @Test
  void noticeByUdpFreesTheLocksOfARestartedHost() throws Exception {
    export(FROM_ANY_PORT);
    ann.lockInState(3);
    notifyByUdp(3);
    assertThat(bob.lock()).isEqualTo(DENIED);

    notifyByUdp(5);
    assertThat(bob.lock()).isEqualTo(GRANTED);
  }

  @Test
  void noticeFromAnOrdinaryPortFreesNothingUnderASecureRule() throws Exception {
    // The second rule is never in force, since the first is narrower.
    export("/ 127.0.0.1(rw,no_root_squash) *(insecure)");
    ann.lockInState(3);
    notifyByUdp(5);
    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void newStateInALockFreesTheOlderLocksEvenIfTheyWereReclaimed() throws Exception {
    export(FROM_ANY_PORT);
    ann.range(0, 1).lockInState(3);
    restart();
    assertThat(ann.range(0, 1).reclaim()).isEqualTo(GRANTED);
    advance(LEASE);

    assertThat(ann.range(1, 1).lockInState(5)).isEqualTo(GRANTED);
    notifyByUdp(5);
    assertThat(bob.range(0, 1).lock()).isEqualTo(GRANTED);
    assertThat(bob.range(1, 1).lock()).isEqualTo(DENIED);
  }

  private int serverState() throws IOException {
    XdrReader results = client.rpc().call(NSM, 1, 1, out -> out.writeString("server"));
    assertThat(results.readInt()).isZero();
    return results.readInt();
  }

  private void notifyByUdp(int state) throws IOException {
    byte[] call =
        client.rpc().message(1, NSM, 1, 6, out -> out.writeString("ann").writeInt(state)).toArray();
    try (var socket = new DatagramSocket()) {
      socket.setSoTimeout(60_000);
      socket.send(new DatagramPacket(call, call.length, service.address()));
      socket.receive(new DatagramPacket(call, call.length));
    }
  }
}
