package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.testing.Eventually;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;
import pgnfs.xdr.XdrWriter;

class LockingTest extends NlmFixture {
  @Test
  void lockExcludesOtherProcessesFromItsRangeOnly() {
    assertThat(ann.range(10, 10).lock()).isEqualTo(GRANTED);

    assertThat(bob.range(19, 1).share()).isEqualTo(DENIED);
    assertThat(locker("ann", 2).lock()).isEqualTo(DENIED);
    assertThat(bob.range(20, 0).lock()).isEqualTo(GRANTED);
    assertThat(ann.range(15, 5).unlock()).isEqualTo(GRANTED);
    assertThat(bob.range(15, 5).lock()).isEqualTo(GRANTED);
    assertThat(bob.range(14, 1).lock()).isEqualTo(DENIED);
  }

  @Test
  void testNamesTheHolder() {
    assertThat(bob.test().readInt()).isEqualTo(GRANTED);
    locker("ann", 7).range(5, 0).share();

    assertThat(bob.test().rest())
        .isEqualTo(
            new XdrWriter()
                .writeInt(DENIED)
                .writeBoolean(false)
                .writeInt(7)
                .writeString("7@ann")
                .writeLong(5)
                .writeLong(0)
                .toBytes());
  }

  @Test
  void badRangesAndHandlesAreRefused() {
    assertThat(ann.range(-2, 3).lock()).isEqualTo(FBIG);
    assertThat(new Locker(client.rpc(), "ann", 1, Bytes.utf8("junk"), 0, 0).lock())
        .isEqualTo(STALE);
    assertThat(new Locker(client.rpc(), "ann", 1, root, 0, 0).lock()).isEqualTo(FAILED);
  }

  @Test
  void exportRulesHoldOnEveryCall() {
    export("/data 127.0.0.1(ro,no_root_squash)");
    assertThat(ann.lock()).isEqualTo(ROFS);
    assertThat(ann.share()).isEqualTo(GRANTED);

    export("/data 127.0.0.2(rw)");
    assertThat(List.of(ann.share(), ann.test().readInt(), ann.cancel(), ann.unlock()))
        .containsOnly(FAILED);
  }

  @Test
  void lockNeedsOwnershipOrReadPermissionButUnlockDoesNot() throws IOException {
    client.setattr(file, Nfs3Client.mode(0644));
    client.as(Caller.of(1000, 1000));
    assertThat(ann.lock()).isEqualTo(GRANTED);
    Bytes own = client.create(root, name + "-own");
    client.setattr(own, Nfs3Client.mode(0));
    client.as(Caller.ROOT).setattr(file, Nfs3Client.mode(0600));
    client.as(Caller.of(1000, 1000));

    assertThat(ann.unlock()).isEqualTo(GRANTED);
    assertThat(ann.share()).isEqualTo(FAILED);
    assertThat(new Locker(client.rpc(), "ann", 1, own, 0, 0).lock()).isEqualTo(GRANTED);
  }

  @Test
  void lockedFileOutlivesItsNameUntilItIsUnlocked() throws IOException {
    ann.lock();
    client.remove(root, name);
    assertThat(client.read(file, 0, 1).eof()).isTrue();

    ann.unlock();
    Eventually.await("the file is gone", () -> ann.test().readInt() == STALE);
  }

  @Test
  void nameClaimedFromAnotherAddressFreesNothing() throws IOException {
    ann.lock();
    try (var other = new RpcClient(service.address(), InetAddress.getByName("127.0.0.2"))) {
      var namesake = new Locker(other, "ann", 1, file, 0, 0);
      assertThat(namesake.lockInState(3)).isEqualTo(DENIED);
      namesake.unlock();
      namesake.call(23, out -> out.writeString("ann").writeInt(5));
      other.call(NSM, 1, 6, out -> out.writeString("ann").writeInt(7));
    }

    assertThat(bob.lock()).isEqualTo(DENIED);
  }

  @Test
  void unmonitoredLockHasNoRecordAndEndsWithFreeAll() {
    assertThat(ann.status(22, ann.lockArguments(false, true, false, 0))).isEqualTo(GRANTED);
    assertThat(bob.status(22, bob.lockArguments(true, true, false, 0))).isEqualTo(DENIED);
    assertThat(storage.active().clients().list()).isEmpty();

    ann.call(23, out -> out.writeString("ann").writeInt(0));
    assertThat(bob.lock()).isEqualTo(GRANTED);
  }

  @Test
  void hostsHoldingsAndWaitersAreLimited() {
    for (int i = 0; i < 4; i++) {
      assertThat(locker("host" + i, 0).share()).isEqualTo(GRANTED);
    }
    assertThat(ann.share()).isEqualTo(NOLOCKS);
    for (int process = 1; process <= 8; process++) {
      assertThat(locker("host0", process).await()).isEqualTo(BLOCKED);
    }
    assertThat(locker("host0", 9).await()).isEqualTo(NOLOCKS);
    for (int process = 1; process <= 20; process++) {
      assertThat(locker("host1", process).share()).isEqualTo(GRANTED);
    }
    assertThat(locker("host1", 21).share()).isEqualTo(NOLOCKS);
  }

  @Test
  void lockRecallsADelegationAndKeepsTheNextFromBeingGranted() {
    try (var connection = new Nfs4Connection(service.address(), 1)) {
      Nfs4Client holder = new Nfs4Client(connection, 1, "holder").establish(1).finishReclaims();
      Op<StateOps.Granted> open =
          StateOps.open(0, StateOps.READ, StateOps.NONE, holder.newOwner(), StateOps.BY_HANDLE);
      Stateid delegation = holder.on(file, open).delegationId();

      assertThat(ann.lock()).isEqualTo(GRACE);
      connection.answer(connection.awaitCallback());
      holder.on(file, StateOps.delegreturn(delegation));

      assertThat(ann.lock()).isEqualTo(GRANTED);
      assertThat(holder.on(file, open).delegated()).isEqualTo(StateOps.NONE);
      assertThat(ann.unlock()).isEqualTo(GRANTED);
      assertThat(holder.on(file, open).delegated()).isEqualTo(StateOps.READ);
    }
  }
}
