package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

class WaitingTest extends NlmFixture {
  @Test
  void waiterIsCalledBackWithItsLock() throws Exception {
    ann.lock();
    assertThat(bob.range(3, 4).await()).isEqualTo(BLOCKED);
    ann.unlock();

    XdrReader grant = fake.await(Locker.NLM, 5);
    grant.readOpaque();
    assertThat(grant.rest())
        .isEqualTo(bob.range(3, 4).write(new XdrWriter().writeBoolean(true)).toBytes());
    assertThat(ann.lock()).isEqualTo(DENIED);
  }

  @ParameterizedTest
  @EnumSource(names = {"REFUSES", "ABSENT"})
  void grantThatIsNotTakenLeavesWhatTheProcessHadBefore(FakeHost.Manner manner) {
    fake.manner = manner;
    ann.share();
    bob.range(0, 10).share();
    assertThat(bob.await()).isEqualTo(BLOCKED);
    ann.unlock();

    Eventually.await("the grant is made", () -> fake.lookups.get() > 0);
    Eventually.await("the grant is undone", () -> ann.range(10, 0).lock() == GRANTED);
    assertThat(ann.range(0, 10).lock()).isEqualTo(DENIED);
    assertThat(ann.range(0, 10).share()).isEqualTo(GRANTED);
  }

  @Test
  void unansweredGrantStandsUntilItIsCancelled() throws Exception {
    fake.manner = FakeHost.Manner.SILENT;
    ann.lock();
    bob.await();
    ann.unlock();
    fake.await(Locker.NLM, 5);

    assertThat(ann.lock()).isEqualTo(DENIED);
    assertThat(bob.cancel()).isEqualTo(GRANTED);
    assertThat(ann.lock()).isEqualTo(GRANTED);
  }

  @Test
  void cancelledWaiterIsPassedOver() throws Exception {
    ann.lock();
    bob.await();
    locker("cy", 1).await();
    assertThat(bob.cancel()).isEqualTo(GRANTED);
    ann.unlock();

    XdrReader grant = fake.await(Locker.NLM, 5);
    grant.readOpaque();
    grant.readBoolean();
    assertThat(grant.readOpaque()).isEqualTo(Bytes.utf8("cy"));
  }

  @Test
  void cancelOfALockThatIsHeldIsDenied() {
    assertThat(ann.await()).isEqualTo(GRANTED);

    assertThat(ann.cancel()).isEqualTo(DENIED);
    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void messagesAreAnsweredByMessages() throws Exception {
    ann.lock();
    assertThat(bob.call(7, bob.lockArguments(true, true, false, 1)).remaining()).isZero();
    assertThat(fake.await(Locker.NLM, 12).rest())
        .isEqualTo(new XdrWriter().writeOpaque(Locker.COOKIE).writeInt(BLOCKED).toBytes());
    ann.unlock();
    Bytes cookie = fake.await(Locker.NLM, 10).readOpaque();
    assertThat(ann.lock()).isEqualTo(DENIED);

    bob.call(15, out -> out.writeOpaque(cookie).writeInt(DENIED));
    assertThat(ann.lock()).isEqualTo(GRANTED);
    ann.call(9, out -> ann.write(out.writeOpaque(Locker.COOKIE)));
    fake.await(Locker.NLM, 14);
    assertThat(bob.lock()).isEqualTo(GRANTED);
  }

  @Test
  void waiterGetsTheLockOfAnNfs4ClientWhoseLeaseRunsOut() throws Exception {
    lockByNfs40();
    assertThat(ann.await()).isEqualTo(BLOCKED);

    advance(LEASE.multipliedBy(2));
    fake.await(Locker.NLM, 5);
    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void lockTakesThePlaceOfALapsedNfs4Clients() throws Exception {
    lockByNfs40();
    assertThat(ann.lock()).isEqualTo(DENIED);

    advance(LEASE.multipliedBy(2));
    assertThat(ann.lock()).isEqualTo(GRANTED);
  }

  /** Sends SETCLIENTID, its confirmation, OPEN, its confirmation, and LOCK (RFC 7530 16). */
  private void lockByNfs40() throws IOException {
    XdrReader made =
        nfs40(
            root,
            35,
            out ->
                out.writeLong(1)
                    .writeString(name)
                    .writeInt(0)
                    .writeString("tcp")
                    .writeString("")
                    .writeInt(0));
    long id = made.readLong();
    nfs40(root, 36, out -> out.writeLong(id).writeLong(made.readLong()));
    Bytes opened =
        nfs40(
                root,
                18,
                out ->
                    out.writeInt(0)
                        .writeInt(3)
                        .writeInt(0)
                        .writeLong(id)
                        .writeString("opener")
                        .writeInt(0)
                        .writeInt(0)
                        .writeString(name))
            .readFixed(16);
    Bytes open = nfs40(file, 20, out -> out.writeFixed(opened).writeInt(1)).readFixed(16);
    nfs40(
        file,
        12,
        out ->
            out.writeInt(2)
                .writeBoolean(false)
                .writeLong(0)
                .writeLong(-1)
                .writeBoolean(true)
                .writeInt(2)
                .writeFixed(open)
                .writeInt(0)
                .writeLong(id)
                .writeString("locker"));
  }

  /** Runs PUTFH and one operation, and returns that one's results. */
  private XdrReader nfs40(Bytes handle, int operation, Consumer<XdrWriter> arguments)
      throws IOException {
    XdrReader in =
        client
            .rpc()
            .call(
                Nfs3Client.NFS,
                4,
                1,
                out ->
                    arguments.accept(
                        out.writeString("")
                            .writeInt(0)
                            .writeInt(2)
                            .writeInt(22)
                            .writeOpaque(handle)
                            .writeInt(operation)));
    Bytes success = RpcClient.words(0, 0, 2, 22, 0, operation, 0);
    assertThat(in.readFixed(success.length()).toHex()).isEqualTo(success.toHex());
    return in;
  }
}
