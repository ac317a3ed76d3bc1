package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.RECLAIM_BAD;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.TO_END;
import static pgnfs.wire.StateOps.WRITE;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;

/** Delegations across a restart of the server (RFC 8881 10.2.1). */
class DelegationRecoveryTest extends DelegationFixture {
  private static final Duration QUIET = Duration.ofSeconds(2);

  @Test
  void onlyWhatConflictsWaitsForAHolderToComeBack() throws IOException {
    create("before", FILE, "after");
    Held held = delegate(client(1), FILE, READ);
    restart();
    Nfs4Client other = client(1);

    assertThat(tryOpen(other, "before", WRITE)).isEqualTo(OK);
    assertThat(tryOpen(other, "after", WRITE)).isEqualTo(OK);
    assertThat(open(other, FILE, READ).kind()).isEqualTo(NONE);
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(DELAY);
    assertFails(DELAY, () -> other.on(root, remove(FILE)));

    comeBack(held).finishReclaims();
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(OK);
  }

  @Test
  void holderThatNeverReturnsIsWaitedForUntilGraceEnds() throws IOException {
    delegate(WRITE);
    restart();
    Nfs4Client other = client(1);

    passLease(other);
    passLease(other);
    assertThat(tryOpen(other, FILE, READ)).isEqualTo(DELAY);
    passLease(other);
    assertThat(tryOpen(other, FILE, READ)).isEqualTo(OK);
  }

  @Test
  void burstRecordsItsWholeBlockOnlyWhileItLasts() throws IOException {
    create("a", "b", "c", "returned", "never");
    Nfs4Client holder = client(1);
    List.of("a", "b", "c").forEach(name -> delegate(holder, name, READ));
    delegate(holder, "returned", READ).giveBack();
    assertThat(recordedFiles()).isGreaterThanOrEqualTo(256);

    pass(QUIET);
    assertThat(recordedFiles()).isEqualTo(3);
    restart();

    Nfs4Client other = client(1);
    assertThat(tryOpen(other, "returned", WRITE)).isEqualTo(OK);
    assertThat(tryOpen(other, "never", WRITE)).isEqualTo(OK);
    assertThat(tryOpen(other, "c", WRITE)).isEqualTo(DELAY);
  }

  @Test
  void newFileDoesNotWaitForARecordThatCoversItsNumber() throws IOException {
    Held held = delegate(READ);
    sql(
        """
        INSERT INTO delegation
        SELECT server, client, volume_id, n, kind, decode(repeat('ff', 32), 'hex')
          FROM delegation, generate_series(block + 1, block + 100) n""");
    restart();

    openFile(client(1), "new").write(0, "text");
    sql("SELECT pgnfs.write_file(VOLUME, 'newer', 'text')");
    assertThat(sync().join()).isTrue();
    openFile(client(1), "newer").write(0, "text");

    assertThat(tryOpen(client(1), FILE, WRITE)).isEqualTo(DELAY);
    comeBack(held).finishReclaims();
  }

  @ParameterizedTest
  @ValueSource(ints = {READ, WRITE})
  void reclaimedDelegationComesRecalledSoThatItsLocksAreHandedIn(int kind) throws IOException {
    Held before = delegate(kind);
    restart();
    Nfs4Client holder = comeBack(before);

    Held held = reclaim(holder, before, kind);
    assertThat(held.kind()).isEqualTo(kind);
    assertThat(held.granted().delegation().slice(20, 4)).as("recalled").isEqualTo(xdr(true));
    long whileHeld = held.change();
    holder.finishReclaims();
    Nfs4Client other = client(1);
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(DELAY);
    holder.open(held.file(), xdr(false, 5, held.id()), READ, NONE).lock(SHARED, 0, TO_END);
    held.giveBack();

    assertThat(held.change()).isNotEqualTo(whileHeld);
    assertFails(DENIED, () -> openFile(other).lockAll());
  }

  @Test
  void whatWaitedForTheRecordGoesOnWaitingForTheReclaimedDelegation() throws IOException {
    Held before = delegate(READ);
    restartAround("SELECT pgnfs.append_file(VOLUME, 'file', 'er')");
    CompletableFuture<Boolean> sync = sync();
    Nfs4Client other = client(1);
    CompletableFuture<Nfs4Status> open = Eventually.inThread(() -> tryOpen(other, FILE, WRITE));
    assertStillWaits(sync);

    Held held = reclaim(comeBack(before), before, READ);
    held.client().finishReclaims();

    assertThat(open.join()).isEqualTo(DELAY);
    assertStillWaits(sync);
    held.giveBack();
    assertThat(sync.join()).isTrue();
  }

  @Test
  void returnedDelegationIsNotGivenBackThoughItsOpenIs() throws IOException {
    Held before = delegate(READ);
    before.giveBack();
    pass(QUIET);
    restart();

    assertThat(reclaim(comeBack(before), before, READ).kind()).isEqualTo(NONE);
  }

  @Test
  void revokedDelegationCannotBeReclaimed() throws IOException {
    Held before = delegate(WRITE);
    openFile(before.client(), "another");
    Nfs4Client other = client(1);
    assertThat(tryOpen(other, FILE, WRITE)).isEqualTo(DELAY);
    passLease(other);
    openFile(other).lockAll().close();
    restart();

    assertFails(RECLAIM_BAD, () -> reclaim(comeBack(before), before, WRITE));
  }

  @Test
  void syncWaitsForAnAbsentHolderOnlyIfItsFileHasChanged() throws IOException {
    Held held = delegate(READ);
    restartAround("SELECT pgnfs.write_file(VOLUME, 'other', 'new')");
    assertThat(sync().join()).isTrue();

    restartAround("SELECT pgnfs.append_file(VOLUME, 'file', 'er')");
    CompletableFuture<Boolean> sync = sync();

    assertStillWaits(sync);
    comeBack(held).finishReclaims();
    assertThat(sync.join()).isTrue();
  }

  @Test
  void lostDatabaseRecallsEverything() {
    Held held = delegate(READ);

    relay.cut();

    held.yieldOnRecall();
  }

  /** Commits something that no process follows before the next one starts. */
  private void restartAround(String statement) throws IOException {
    restart(() -> storage.restart(() -> sql(statement)), 1 << 30);
  }

  private Nfs4Client comeBack(Held held) {
    return held.client().moveTo(connect(1)).establish(1);
  }

  private static Held reclaim(Nfs4Client client, Held before, int kind) {
    return open(client, before.file(), xdr(false, 1, kind), kind, client.newOwner());
  }

  private static long recordedFiles() {
    try (var tables = new Tables(storage.database())) {
      return tables.number("SELECT sum(bit_count(files)) FROM delegation");
    }
  }
}
