package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.bindConnection;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.Nfs4Status.BAD_STATEID;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.LOCKS_HELD;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.OPENMODE;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.EXCLUSIVE_WAIT;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.TO_END;
import static pgnfs.wire.StateOps.freeStateid;
import static pgnfs.wire.StateOps.lock;
import static pgnfs.wire.StateOps.lockt;
import static pgnfs.wire.StateOps.newLocker;
import static pgnfs.wire.StateOps.releaseLockOwner;

import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.FileOps.Content;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Connection.Callback;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;

/** Byte-range locks (RFC 8881 18.10 to 18.12), and the notice that one is free (20.11). */
class LockTest extends Nfs4Fixture {
  private static final int CB_PATH_DOWN_SESSION = 0x200;

  @WithAndWithoutSessions
  void denialDescribesTheLockInTheWay(int minor) {
    OpenFile holder =
        openFile(client(1 - minor)).lock(SHARED, 10, 5).lock(EXCLUSIVE, 1L << 63, TO_END);
    Nfs4Client client = client(minor);
    Function<Op<?>, Bytes> denial =
        op -> {
          Nfs4Reply reply = client.send(putfh(holder.handle()), op);
          assertStatus(DENIED, reply);
          return reply.failure();
        };
    assertThat(denial.apply(lockt(EXCLUSIVE, 14, 1, client.newOwner())))
        .isEqualTo(xdr(10L, 5L, SHARED, holder.lockOwner()));
    assertThat(
            denial.apply(
                lock(
                    SHARED,
                    false,
                    0,
                    TO_END,
                    newLocker(2, openFile(client).id(), client.newOwner()))))
        .isEqualTo(xdr(1L << 63, TO_END, EXCLUSIVE, holder.lockOwner()));
  }

  @WithAndWithoutSessions
  void ownersOfOneClientExcludeEachOtherButNotThemselves(int minor) {
    Nfs4Client client = client(minor);
    OpenFile first = openFile(client).lock(EXCLUSIVE, 0, 30);
    OpenFile second = openFile(client);
    client.on(first.handle(), lockt(EXCLUSIVE, 0, 30, first.lockOwner()));
    assertFails(DENIED, () -> second.lock(SHARED, 0, 10));
    first.lock(SHARED, 0, 10).unlock(10, 10);
    second.lock(SHARED, 0, 10).lock(EXCLUSIVE, 10, 10);
    assertFails(DENIED, () -> second.lock(SHARED, 10, 11));
    assertFails(DENIED, () -> first.lock(EXCLUSIVE, 0, 1));
  }

  @WithAndWithoutSessions
  void lockNeedsARangeAndAnOpenOfItsKind(int minor) {
    OpenFile file = openFile(client(minor), READ, NONE);
    assertFails(INVAL, () -> file.lock(SHARED, 5, 0));
    assertFails(INVAL, () -> file.lock(SHARED, -5, 6));
    assertFails(OPENMODE, file::lockAll);
    assertThat(file.lock(SHARED, -5, 4).lockId().seqid()).isEqualTo(1);
  }

  @Test
  void lockStateIdCannotStandForAnOpen() {
    Nfs4Client client = client(0);
    OpenFile holder = openFile(client).lock(SHARED, 0, 1);
    var locker = newLocker(99, holder.lockId(), client.newOwner());
    assertStatus(
        BAD_STATEID, client.send(putfh(holder.handle()), lock(SHARED, false, 5, 1, locker)));
  }

  @WithAndWithoutSessions
  void locksAreAdvisoryAndEndWithTheirOpen(int minor) {
    Nfs4Client client = client(minor);
    OpenFile holder = openFile(client).lockAll();
    OpenFile other = openFile(client(minor)).write(0, "a");
    Op<Content> reading = read(holder.lockId(), 0, 1);
    assertThat(client.on(holder.handle(), reading).text()).isEqualTo("a");
    holder.close();
    other.lockAll();
    assertFails(BAD_STATEID, () -> client.on(holder.handle(), reading));
  }

  @WithAndWithoutSessions
  void lockStateIsReleasedOnlyWithoutLocks(int minor) {
    Nfs4Client client = client(minor);
    OpenFile file = openFile(client).lockAll();
    Op<Bytes> release =
        minor == 0 ? releaseLockOwner(file.lockOwner()) : freeStateid(file.lockId().withSeqid(0));
    assertStatus(LOCKS_HELD, client.send(release));
    file.unlock(0, TO_END);
    assertStatus(OK, client.send(release));
    assertFails(BAD_STATEID, file::lockAll);
  }

  @Test
  void waiterIsToldEachTimeThatItsLockIsFree() {
    OpenFile holder = openFile(client(0));
    Nfs4Client client = client(2);
    OpenFile waiter = openFile(client);
    for (int turn = 1; turn <= 2; turn++) {
      holder.lockAll();
      waitFor(waiter);
      holder.unlock(0, TO_END);
      client.connection().answer(awaitNotice(client, waiter, turn));
      waiter.lockAll().unlock(0, TO_END);
    }
  }

  @Test
  void noticeWaitsForTheBackChannelToBeBoundAgain() {
    OpenFile holder = openFile(client(1)).lockAll();
    Nfs4Client client = client(1);
    OpenFile waiter = openFile(client);
    waitFor(waiter);
    loseConnection(client);
    holder.close();
    client.connection().call(bindConnection(client.session()));
    awaitNotice(client, waiter, 1);
    assertThat(statusFlags(client)).isZero();
  }

  @Test
  void unansweredNoticeIsRepeatedOnTheNextConnection() {
    OpenFile holder = openFile(client(1)).lockAll();
    Nfs4Client client = client(1);
    OpenFile waiter = openFile(client);
    waitFor(waiter);
    holder.close();
    awaitNotice(client, waiter, 1);

    // The first connection stays open, as one does whose loss the server has not noticed.
    Nfs4Connection next = connect(1);
    next.call(bindConnection(client.session()));
    client.moveTo(next);
    awaitNotice(client, waiter, 1);
  }

  private static void waitFor(OpenFile waiter) {
    assertFails(DENIED, () -> waiter.lock(EXCLUSIVE_WAIT, 0, 1));
  }

  private void loseConnection(Nfs4Client client) {
    client.moveTo(connect(1));
    Eventually.await("the loss is noticed", () -> statusFlags(client) == CB_PATH_DOWN_SESSION);
  }

  private static int statusFlags(Nfs4Client client) {
    return client.connection().call(client.nextSequence());
  }

  private static Callback awaitNotice(Nfs4Client client, OpenFile waiter, int sequence) {
    Callback call = client.connection().awaitCallback();
    assertThat(call)
        .isEqualTo(
            new Callback(
                call.xid(),
                client.session(),
                sequence,
                List.of(),
                xdr(13, opaque(waiter.handle()), waiter.lockOwner())));
    return call;
  }
}
