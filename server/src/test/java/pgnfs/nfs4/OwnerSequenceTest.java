package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.BAD_SEQID;
import static pgnfs.wire.Nfs4Status.BAD_STATEID;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.OLD_STATEID;
import static pgnfs.wire.Nfs4Status.SHARE_DENIED;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.close;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.guarded;
import static pgnfs.wire.StateOps.knownLocker;
import static pgnfs.wire.StateOps.lock;
import static pgnfs.wire.StateOps.locku;
import static pgnfs.wire.StateOps.newLocker;
import static pgnfs.wire.StateOps.open;
import static pgnfs.wire.StateOps.openConfirm;
import static pgnfs.wire.StateOps.openDowngrade;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;
import pgnfs.wire.StateOps.Granted;
import pgnfs.wire.Stateid;

/**
 * Version 4.0's confirmation, order and replay of an owner's requests (RFC 7530 9.1.7 to 9.1.11).
 */
class OwnerSequenceTest extends Nfs4Fixture {
  private Nfs4Client client;
  private Bytes owner;
  private Bytes file;
  private Stateid unconfirmed;

  @BeforeEach
  void openAsNewOwner() {
    client = client(0);
    owner = client.newOwner();
    Granted granted = client.on(root, open(7, BOTH, WRITE, owner, guarded(FILE)));
    assertThat(granted.needsConfirmation()).isTrue();
    unconfirmed = granted.id();
    file = client.follow(root, lookup(FILE));
  }

  @Test
  void ownerConfirmsOnceBeforeItsStateidWorks() {
    assertFails(BAD_STATEID, () -> client.on(file, read(unconfirmed, 0, 1)));
    Stateid id = confirm();
    assertThat(id).isEqualTo(unconfirmed.withSeqid(2));
    client.on(file, write(id, 0, "a"));
    assertFails(BAD_STATEID, () -> client.on(file, openConfirm(9, id)));
    assertThat(client.on(root, open(9, READ, NONE, owner, guarded("b"))).needsConfirmation())
        .isFalse();
  }

  @Test
  void unconfirmedOwnerThatStartsAnewGivesUpItsOpen() {
    assertFails(SHARE_DENIED, () -> openFile(client));
    client.on(root, open(100, READ, NONE, owner, guarded("b")));
    openFile(client);
  }

  @Test
  void openThatIsNeverConfirmedLastsOneLease() {
    passLease(client);
    assertFails(BAD_STATEID, this::confirm);
    openFile(client);
  }

  @Test
  void requestOutOfTurnIsRefusedAndNotCounted() {
    Stateid id = confirm();
    for (int seqid : List.of(7, 8, 10)) {
      assertFails(BAD_SEQID, () -> client.on(file, close(seqid, id)));
    }
    client.on(file, close(9, id));
  }

  @Test
  void failureCountsUnlessItIsAboutTheStateid() {
    Stateid id = confirm();
    assertFails(NOENT, () -> client.on(root, open(9, READ, NONE, owner, existing("b"))));
    assertFails(BAD_STATEID, () -> client.on(file, close(10, id.withSeqid(3))));
    assertFails(OLD_STATEID, () -> client.on(file, close(10, id.withSeqid(1))));
    client.on(file, close(11, id));
  }

  @Test
  void repeatedOpenGetsItsFirstReplyAndItsFile() {
    confirm();
    Op<Granted> create = open(9, BOTH, NONE, owner, guarded("b"));
    assertReplayed(putfh(root), create, GETFH);
  }

  @Test
  void repeatedFailureIsNotRunAgain() {
    confirm();
    Op<Granted> missing = open(9, READ, NONE, owner, existing("b"));
    assertFails(NOENT, () -> client.on(root, missing));
    openFile(client, "b");
    assertFails(NOENT, () -> client.on(root, missing));
  }

  @Test
  void everyChangeToAnOpenOrALockCanBeRepeated() {
    assertReplayed(putfh(file), openConfirm(8, unconfirmed));
    assertReplayed(putfh(file), openDowngrade(9, unconfirmed.withSeqid(2), BOTH, WRITE));
    Stateid id = unconfirmed.withSeqid(3);
    Op<Stateid> first = lock(EXCLUSIVE, false, 0, 1, newLocker(10, id, client.newOwner()));
    Stateid locks = assertReplayed(putfh(file), first).get(first);
    assertReplayed(putfh(file), lock(SHARED, false, 5, 1, knownLocker(1, locks)));
    assertFails(BAD_SEQID, () -> client.on(file, locku(3, locks.withSeqid(2), 0, 1)));
    assertReplayed(putfh(file), locku(2, locks.withSeqid(2), 0, 1));
    assertReplayed(putfh(file), close(11, id));
  }

  @Test
  void sequenceWrapsToZero() {
    Bytes other = client.newOwner();
    Stateid id = client.on(root, open(-1, READ, NONE, other, existing(FILE))).id();
    assertThat(client.on(file, openConfirm(0, id)).seqid()).isEqualTo(2);
  }

  @Test
  void retransmittedChangeWithoutAnOwnerRunsOnce() {
    Op<?>[] ops = {putfh(root), remove(FILE)};
    assertStatus(OK, client.connection().sendAs(1, ops));
    assertStatus(OK, client.connection().sendAs(1, ops));
    assertStatus(NOENT, client.connection().sendAs(2, ops));
  }

  private Stateid confirm() {
    return client.on(file, openConfirm(8, unconfirmed));
  }

  private Nfs4Reply assertReplayed(Op<?>... ops) {
    Nfs4Reply first = client.send(ops);
    assertStatus(OK, first);
    assertThat(connect(0).send(ops)).isEqualTo(first);
    return first;
  }
}
