package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.LOCKS_HELD;
import static pgnfs.wire.Nfs4Status.OLD_STATEID;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.TO_END;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/** The uses of byte-range locks that nfs4j's own manager gets wrong. */
class LocksTest extends EngineFixture {
  @ParameterizedTest(name = "4.{0}")
  @ValueSource(ints = {0, 1})
  void lockIsMadeSharedAndSplitAndEndsWithItsOpen(int minor) {
    OpenFile holder = open(client4(minor), "file").lock(EXCLUSIVE, 0, 30);
    OpenFile rival = open(client4(minor), "file");
    assertFails(DENIED, () -> rival.lock(SHARED, 0, 10));

    holder.lock(SHARED, 0, 10).unlock(10, 10);

    rival.lock(SHARED, 0, 10).lock(EXCLUSIVE, 10, 10).lock(EXCLUSIVE, 30, TO_END);
    assertFails(DENIED, () -> rival.lock(SHARED, 29, 1));
    holder.close();
    rival.lockAll();
  }

  @Test
  void testMeetsOnlyALockThatConflictsAndDescribesIt() {
    OpenFile holder = open(client4(1), "file").lock(SHARED, 10, 5).lock(SHARED, 12, 8);
    Nfs4Client asker = client4(1);
    Bytes owner = asker.newOwner();

    asker.on(holder.handle(), StateOps.lockt(SHARED, 0, TO_END, owner));
    Nfs4Reply denial =
        asker.send(FileOps.putfh(holder.handle()), StateOps.lockt(EXCLUSIVE, 19, 1, owner));
    assertThat(denial.failure()).isEqualTo(Op.xdr(10L, 10L, SHARED, holder.lockOwner()));
  }

  @Test
  void oldStateidUsesUpASequenceNumber() {
    Nfs4Client opener = client4(0);
    OpenFile file = open(opener, "file");
    Stateid old = file.id().withSeqid(1);
    Bytes locker = StateOps.newLocker(2, old, file.lockOwner());

    assertFails(
        OLD_STATEID, () -> opener.on(file.handle(), StateOps.lock(SHARED, false, 0, 1, locker)));
    assertFails(OLD_STATEID, () -> opener.on(file.handle(), StateOps.close(3, old)));

    opener.on(file.handle(), StateOps.close(4, file.id()));
  }

  @Test
  void ownerThatWasOnlyDeniedStartsAnewEvenIfItsNameWasUsedBefore() {
    Nfs4Client opener = client4(0);
    OpenFile file = open(opener, "file").lockAll();
    Op<Bytes> release = StateOps.releaseLockOwner(file.lockOwner());
    assertFails(LOCKS_HELD, () -> opener.call(release));
    file.unlock(0, TO_END);
    opener.call(release);
    open(client4(0), "file").lockAll();

    for (int openSeqid = 3; openSeqid < 5; openSeqid++) {
      Bytes locker = StateOps.newLocker(openSeqid, file.id(), file.lockOwner());
      assertFails(
          DENIED, () -> opener.on(file.handle(), StateOps.lock(SHARED, false, 0, 1, locker)));
    }
  }

  @Test
  void freeingAnEarlierStateidOfAnOwnerLeavesItsNewLock() {
    Nfs4Client holder = client4(1);
    OpenFile file = open(holder, "file").lockAll();
    file.unlock(0, TO_END);
    Bytes sameName = StateOps.newLocker(0, file.id(), file.lockOwner());
    holder.on(file.handle(), StateOps.lock(EXCLUSIVE, false, 0, TO_END, sameName));

    holder.call(StateOps.freeStateid(file.lockId()));

    assertFails(DENIED, open(client4(1), "file")::lockAll);
  }
}
