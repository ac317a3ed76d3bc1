package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.Fattr.SIZE;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.Nfs4Status.BAD_STATEID;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.DELEG_REVOKED;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.STALE;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.freeStateid;
import static pgnfs.wire.StateOps.lockt;
import static pgnfs.wire.StateOps.testStateids;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.testing.Eventually;
import pgnfs.wire.ClientOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection.Callback;
import pgnfs.wire.OpenFile;

/** What recalls a delegation, and what becomes of one that does not come back. */
class RecallTest extends DelegationFixture {
  private static final int CB_PATH_DOWN = 0x1 | 0x200;
  private static final int RECALLABLE_STATE_REVOKED = 0x40;
  private static final int DELAY_CODE = 10_008;
  private static final int BAD_STATEID_CODE = 10_025;

  @WithAndWithoutSessions
  void openForWritingWaitsForTheReturn(int minor) {
    Held held = delegate(READ);
    Nfs4Client other = client(minor);
    other.open(root, existing(FILE), READ, WRITE).close();
    assertThat(counts().recalled()).isZero();

    held.isRecalledBy(() -> openFile(other));
  }

  @Test
  void openThatDeniesReadingAndATestForALockRecallAReader() {
    Held held = delegate(READ);
    Nfs4Client other = client(1);
    held.isRecalledBy(() -> other.on(held.file(), lockt(EXCLUSIVE, 0, 1, other.newOwner())));

    delegate(held.client(), FILE, READ)
        .isRecalledBy(() -> other.open(root, existing(FILE), READ, READ));
  }

  @Test
  void holderHandsInItsOwnOpenAndLockFirst() {
    Held held = delegate(WRITE);
    Nfs4Client other = client(1);
    assertThat(tryOpen(other, FILE, READ)).isEqualTo(DELAY);

    held.client().open(held.file(), xdr(false, 5, held.id()), BOTH, NONE).lockAll();
    held.client().open(root, xdr(false, 2, held.id(), FILE), READ, NONE);
    held.yieldOnRecall();

    assertFails(DENIED, () -> openFile(other).lockAll());
    assertFails(
        BAD_STATEID, () -> held.client().open(held.file(), xdr(false, 5, held.id()), READ, NONE));
  }

  @Test
  void version3RecallsToo() throws IOException {
    create("written", "read", "removed");
    Nfs4Client holder = client(1);
    Held written = delegate(holder, "written", READ);
    Held read = delegate(holder, "read", WRITE);
    Held removed = delegate(holder, "removed", READ);

    try (var client = new Nfs3Client(service.address())) {
      client.read(written.file(), 0, 3);
      assertThat(counts().recalled()).isZero();
      written.isRecalledBy(() -> client.write(written.file(), 0, Bytes.utf8("new"), 2));
      read.isRecalledBy(() -> client.read(read.file(), 0, 3));
      assertThatThrownBy(() -> client.remove(root, "removed")).hasMessage("10008");
      removed.yieldOnRecall();
      client.remove(root, "removed");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "append_file(VOLUME, 'file', 'er')",
        "write_file(VOLUME, 'file', 'new')",
        "rename(VOLUME, 'file', 'moved')",
        "remove(VOLUME, 'file')"
      })
  void sqlRecallsAndSyncWaitsForTheReturn(String call) {
    Held held = delegate(READ);

    sql("SELECT pgnfs." + call);
    CompletableFuture<Boolean> sync = sync();
    held.client().connection().answer(held.awaitRecall());

    assertStillWaits(sync);
    assertThat(held.client().on(held.file(), read(held.id(), 0, 3)).text()).isEqualTo("old");
    held.giveBack();
    assertThat(sync.join()).isTrue();
  }

  @Test
  void sqlOnAnotherFileRecallsNothing() {
    delegate(READ);

    sql("SELECT pgnfs.write_file(VOLUME, 'other', 'new')");

    assertThat(sync().join()).isTrue();
    assertThat(counts().recalled()).isZero();
  }

  @Test
  void restoreWaitsForTheReturn() {
    create(FILE);
    storage.admin(volume).create("before");
    Held held = delegate(client(1), FILE, READ);

    CompletableFuture<String> restore =
        Eventually.inThread(() -> storage.admin(volume).restore("before", Bytes.EMPTY, () -> {}));
    held.client().connection().answer(held.awaitRecall());

    assertStillWaits(restore);
    held.giveBack();
    assertThat(restore.join()).isNotEmpty();
  }

  @Test
  void returnOfAFileThatARestoreHasDeletedCountsThoughItFails() {
    storage.admin(volume).create("before");
    Held held = delegate(READ);

    CompletableFuture<String> restore =
        Eventually.inThread(() -> storage.admin(volume).restore("before", Bytes.EMPTY, () -> {}));
    held.client().connection().answer(held.awaitRecall());
    assertFails(STALE, held::giveBack);

    assertThat(restore.join()).isNotEmpty();
    assertThat(counts()).isEqualTo(new DelegationCounts(0, 0, 1, 1, 0));
  }

  @Test
  void recallThatStaysBehindOthersIsRevokedAfterTwoLeases() {
    create("first", "second");
    Nfs4Client holder = client(1);
    List.of("first", "second").forEach(name -> delegate(holder, name, READ));
    export("/ 127.0.0.1(rw)");
    pass(Duration.ofSeconds(1));

    for (int step = 0; counts().read() > 0; step++) {
      assertThat(step).as("steps of five seconds").isLessThan(14);
      holder.connection().answer(holder.connection().awaitCallback(), DELAY_CODE, Bytes.EMPTY);
      holder.renew();
      pass(Duration.ofSeconds(5));
    }
  }

  @Test
  void holderSeesTheTrueChangeAttributeOnlyOnceItHasReturnedTheFile() {
    Held held = delegate(READ);
    sql("SELECT pgnfs.append_file(VOLUME, 'file', 'er')");
    held.client().connection().answer(held.awaitRecall());
    Eventually.await(
        "the commit is published",
        () -> held.client().on(held.file(), getattr(SIZE)).values().equals(xdr(5L)));

    long whileHeld = held.change();
    held.giveBack();

    assertThat(held.change()).isNotEqualTo(whileHeld);
  }

  @Test
  void newExportRulesRecallEverything() {
    Held held = delegate(READ);

    export("/ 127.0.0.1(ro)");
    pass(Duration.ofSeconds(1));

    held.yieldOnRecall();
  }

  @Test
  void recallNamesItsOpenAndIsSentUntilItIsAccepted() {
    create(FILE);
    Nfs4Client holder = client(1);
    Held held = delegate(holder, FILE, READ);
    assertThat(tryOpen(client(1), FILE, WRITE)).isEqualTo(DELAY);

    Callback first = held.awaitRecall();
    assertThat(first.causes()).containsExactly(xdr(holder.session(), 1, 2, 0));
    holder.connection().answer(first, BAD_STATEID_CODE, Bytes.EMPTY);
    holder.renew();
    pass(Duration.ofSeconds(1));
    Callback second = held.awaitRecall();
    assertThat(second.sequence()).isEqualTo(2);
    holder.connection().answer(second);
    holder.renew();
    pass(Duration.ofSeconds(1));

    holder.renew();
    assertThat(holder.connection().hasCallback()).isFalse();
  }

  @Test
  void recallThatIsNotAnsweredGoesAgainOnTheNextConnection() {
    create(FILE, "other");
    Nfs4Client holder = client(1);
    Held held = delegate(holder, FILE, READ);
    assertThat(tryOpen(client(1), FILE, WRITE)).isEqualTo(DELAY);
    Callback lost = held.awaitRecall();
    assertThat(flagsOf(holder)).isZero();

    pass(Duration.ofSeconds(11));
    assertThat(flagsOf(holder)).isEqualTo(CB_PATH_DOWN);
    assertThat(open(holder, "other", READ).kind()).isEqualTo(NONE);
    holder.moveTo(connect(1)).connection().call(ClientOps.bindConnection(holder.session()));

    Callback again = held.awaitRecall();
    assertThat(again.sequence()).isEqualTo(lost.sequence());
    holder.connection().answer(again);
    assertThat(flagsOf(holder)).isZero();
  }

  @Test
  void recallOutlivesItsSession() {
    Held held = delegate(READ);
    Nfs4Client holder = held.client();
    assertThat(tryOpen(client(1), FILE, WRITE)).isEqualTo(DELAY);
    held.awaitRecall();

    holder.connection().call(ClientOps.destroySession(holder.session()));
    holder.establish(1);
    pass(Duration.ofSeconds(1));

    held.yieldOnRecall();
  }

  @Test
  void delegationThatIsKeptForALeaseIsRevoked() {
    Held held = delegate(READ);
    Nfs4Client holder = held.client();
    Nfs4Client other = client(1);
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(DELAY);
    holder.connection().answer(held.awaitRecall());
    holder.renew();

    pass(LEASE.minusSeconds(1));
    assertThat(flagsOf(holder)).isZero();
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(DELAY);
    openFile(other, "another").write(0, "nothing else waits");
    pass(Duration.ofSeconds(2));

    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(OK);
    assertThat(flagsOf(holder)).isEqualTo(RECALLABLE_STATE_REVOKED);
    assertFails(DELEG_REVOKED, () -> holder.on(held.file(), read(held.id(), 0, 1)));
    assertFails(DELEG_REVOKED, held::giveBack);
    assertThat(holder.call(testStateids(held.id()))).containsExactly(DELEG_REVOKED);
    holder.call(freeStateid(held.id()));
    assertThat(flagsOf(holder)).isZero();
    assertThat(counts()).isEqualTo(new DelegationCounts(0, 0, 1, 1, 1));
  }

  @Test
  void silentClientLosesOnlyTheDelegationThatIsInTheWay() {
    create(FILE, "kept");
    Nfs4Client silent = client(1);
    Held lost = delegate(silent, FILE, READ);
    Held kept = delegate(silent, "kept", READ);
    OpenFile locked = openFile(silent, "locked").lockAll();
    Nfs4Client other = client(1);
    passLease(other);

    Eventually.await(
        "it is let in with no more time passing", () -> tryOpen(other, FILE, WRITE) == OK);

    assertThat(silent.call(testStateids(lost.id(), kept.id(), locked.lockId())))
        .containsExactly(DELEG_REVOKED, OK, OK);
  }

  @Test
  void restartedClientLosesItsDelegationsAtOnce() {
    Held held = delegate(WRITE);

    held.client().establish(2);

    assertThat(tryOpen(client(1), FILE, WRITE)).isEqualTo(OK);
    assertThat(counts().recalled()).isZero();
  }
}
