package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.existing;

import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.RpcClient;
import pgnfs.wire.Stateid;

/** NLM's shares, and how they, NFSv4's deny modes and NFSv3's reads and writes bind each other. */
class SharesTest extends NlmFixture {
  private static final int SHARE = 20;
  private static final int UNSHARE = 21;
  private static final int FREE_ALL = 23;

  /** A sattr3 with a size of zero. */
  private static final Bytes EMPTIED = RpcClient.words(0, 0, 0, 1, 0, 0, 0, 0);

  @Test
  void denyModeBindsOtherOwnersInEitherOrder() {
    assertThat(share(ann, READ, WRITE)).isEqualTo(GRANTED);

    assertThat(share(bob, WRITE, NONE)).isEqualTo(DENIED);
    assertThat(share(locker("ann", 2), WRITE, NONE)).isEqualTo(DENIED);
    assertThat(share(bob, READ, READ)).isEqualTo(DENIED);
    assertThat(share(bob, READ, WRITE)).isEqualTo(GRANTED);
  }

  @Test
  void sharesOfOneOwnerAreGivenBackOneByOne() {
    share(ann, BOTH, WRITE);
    assertThat(share(ann, WRITE, NONE)).isEqualTo(GRANTED);
    share(ann, READ, READ);

    assertThat(send(ann, UNSHARE, READ, READ, false)).isEqualTo(GRANTED);
    assertThat(share(bob, READ, NONE)).isEqualTo(GRANTED);
    assertThat(share(bob, WRITE, NONE)).isEqualTo(DENIED);
    send(ann, UNSHARE, NONE, NONE, false);
    assertThat(share(bob, BOTH, BOTH)).isEqualTo(GRANTED);
  }

  @Test
  void hostThatRestartsGivesUpItsShares() throws IOException {
    share(ann, BOTH, BOTH);
    ann.call(FREE_ALL, out -> out.writeString("ann").writeInt(0));
    assertThat(share(bob, BOTH, BOTH)).isEqualTo(GRANTED);

    client.rpc().call(NSM, 1, 6, out -> out.writeString("bob").writeInt(3));
    assertThat(share(ann, BOTH, BOTH)).isEqualTo(GRANTED);
  }

  @Test
  void sharesAndOpensConflictBothWays() {
    try (var connection = new Nfs4Connection(service.address(), 1)) {
      Nfs4Client opener = new Nfs4Client(connection, 1, name).establish(1).finishReclaims();
      OpenFile open = opener.open(root, existing(name), WRITE, READ);
      assertThat(share(ann, READ, NONE)).isEqualTo(DENIED);
      assertThat(share(ann, WRITE, WRITE)).isEqualTo(DENIED);
      open.close();

      assertThat(share(ann, READ, WRITE)).isEqualTo(GRANTED);
      assertThatThrownBy(() -> opener.open(root, existing(name), WRITE, NONE))
          .hasMessage("SHARE_DENIED");
      assertThatThrownBy(() -> opener.on(file, FileOps.write(Stateid.ANONYMOUS, 0, "a")))
          .hasMessage("LOCKED");

      opener.open(root, existing(name), READ, NONE);
      assertThat(share(ann, READ, READ)).isEqualTo(DENIED);
      advance(LEASE.plusSeconds(1));
      assertThat(share(ann, READ, READ)).isEqualTo(GRANTED);
    }
  }

  @Test
  void version3WaitsForTheDenyModeOfALiveClient() throws IOException {
    try (var connection = new Nfs4Connection(service.address(), 1)) {
      Nfs4Client opener = new Nfs4Client(connection, 1, name).establish(1).finishReclaims();
      OpenFile open = opener.open(root, existing(name), BOTH, WRITE).write(0, "kept");

      assertWaits(() -> client.write(file, 0, Bytes.utf8("a"), 2));
      assertWaits(() -> client.setattr(file, EMPTIED));
      assertWaits(
          () -> client.make(Nfs3Client.Procedure.CREATE, root, name, RpcClient.words(0), EMPTIED));
      client.make(Nfs3Client.Procedure.CREATE, root, name + "-new", RpcClient.words(0), EMPTIED);
      assertThat(client.read(file, 0, 9).data()).hasToString("kept");
      open.close();

      opener.open(root, existing(name), READ, READ);
      assertWaits(() -> client.read(file, 0, 9));
      advance(LEASE.plusSeconds(1));
      assertThat(client.read(file, 0, 9).data()).hasToString("kept");
    }
  }

  @Test
  void shareHoldsUpTheWritesOfOtherMachinesOnly() throws IOException {
    share(ann, BOTH, WRITE);

    assertThat(client.write(file, 0, Bytes.utf8("a"), 2).count()).isOne();
    try (var other =
        new Nfs3Client(new RpcClient(service.address(), InetAddress.getByName("127.0.0.2")))) {
      assertWaits(() -> other.write(file, 0, Bytes.utf8("b"), 2));
    }
  }

  @Test
  void shareIsReclaimedWhileWhatItMayDenyWaits() throws IOException {
    share(ann, BOTH, WRITE);
    restart();

    assertThat(share(bob, WRITE, NONE)).isEqualTo(GRACE);
    assertWaits(() -> client.write(file, 0, Bytes.utf8("a"), 2));
    assertThat(send(bob, SHARE, BOTH, WRITE, true)).isEqualTo(DENIED);
    assertThat(send(ann, SHARE, BOTH, WRITE, true)).isEqualTo(GRANTED);
    advance(LEASE);
    assertThat(share(bob, WRITE, NONE)).isEqualTo(DENIED);
  }

  @Test
  void reclaimThatConflictedIsRefusedAfterTheNextRestart() throws IOException {
    share(ann, BOTH, WRITE);
    share(bob, READ, NONE);
    restart();
    assertThat(send(ann, SHARE, BOTH, WRITE, true)).isEqualTo(GRANTED);
    assertThat(send(bob, SHARE, BOTH, WRITE, true)).isEqualTo(DENIED);
    advance(LEASE);
    restart();

    assertThat(send(bob, SHARE, BOTH, WRITE, true)).isEqualTo(DENIED);
    assertThat(send(ann, SHARE, BOTH, WRITE, true)).isEqualTo(GRANTED);
  }

  @Test
  void plainShareGoesOnInAGracePeriodWithNoDenyModes() throws IOException {
    share(ann, BOTH, NONE);
    restart();

    assertThat(share(bob, BOTH, NONE)).isEqualTo(GRANTED);
    assertThat(share(bob, BOTH, WRITE)).isEqualTo(GRACE);
  }

  @Test
  void shareToWriteNeedsAWritableExport() {
    export("/data 127.0.0.1(ro,no_root_squash)");

    assertThat(share(ann, BOTH, NONE)).isEqualTo(ROFS);
    assertThat(share(ann, READ, NONE)).isEqualTo(GRANTED);
  }

  @Test
  void sharesAreLimitedAndLeaveNothingBehind() {
    for (int owner = 0; owner < 32; owner++) {
      assertThat(share(locker("ann", owner), READ, WRITE)).isEqualTo(GRANTED);
    }
    assertThat(share(bob, READ, NONE)).isEqualTo(NOLOCKS);

    ann.call(FREE_ALL, out -> out.writeString("ann").writeInt(0));
    assertThat(share(bob, BOTH, NONE)).isEqualTo(GRANTED);
    send(bob, UNSHARE, BOTH, NONE, false);
    advance(Duration.ofMinutes(1));
    assertThat(storage.active().clients().list()).isEmpty();
  }

  private static int share(Locker owner, int access, int deny) {
    return send(owner, SHARE, access, deny, false);
  }

  private static int send(Locker owner, int procedure, int access, int deny, boolean reclaims) {
    Bytes arguments =
        Op.xdr(
            Op.opaque(Locker.COOKIE),
            owner.host(),
            Op.opaque(owner.file()),
            "owner " + owner.process(),
            deny,
            access,
            reclaims);
    return owner.status(procedure, out -> out.writeFixed(arguments));
  }

  private static void assertWaits(ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(Nfs3Client.Failure.class).hasMessage("10008");
  }
}
