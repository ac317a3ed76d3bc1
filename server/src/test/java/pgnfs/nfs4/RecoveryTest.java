package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.RECLAIM_COMPLETE;
import static pgnfs.wire.ClientOps.RECLAIM_COMPLETE_ONE_FS;
import static pgnfs.wire.FileOps.commit;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.BADSESSION;
import static pgnfs.wire.Nfs4Status.BAD_STATEID;
import static pgnfs.wire.Nfs4Status.COMPLETE_ALREADY;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.GRACE;
import static pgnfs.wire.Nfs4Status.NOFILEHANDLE;
import static pgnfs.wire.Nfs4Status.NO_GRACE;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.RECLAIM_CONFLICT;
import static pgnfs.wire.Nfs4Status.SHARE_DENIED;
import static pgnfs.wire.Nfs4Status.STALE_CLIENTID;
import static pgnfs.wire.Nfs4Status.STALE_STATEID;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.PREVIOUS;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.TO_END;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.guarded;
import static pgnfs.wire.StateOps.lockt;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.lock.Grace;
import pgnfs.observe.log.CapturedLog;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.OpenFile;
import pgnfs.wire.RpcClient;

/** The grace period after a restart, and who may reclaim in it (RFC 8881 8.4.2 and 8.4.3). */
class RecoveryTest extends Nfs4Fixture {
  @WithAndWithoutSessions
  void thereIsNoGraceIfNoClientHeldAnything(int minor) throws IOException {
    Nfs4Client idle = client(minor);
    Bytes file = openFile(idle).handle();
    idle.establish(2);
    restart();
    assertFails(NO_GRACE, () -> reclaim(comeBack(idle), file));
    openFile(client(minor)).lockAll();
  }

  @WithAndWithoutSessions
  void earlierIdsAreRefused(int minor) throws IOException {
    Nfs4Client client = client(minor);
    OpenFile file = openFile(client);
    restart();
    assertThat(client.moveTo(connect(minor)).renew())
        .isEqualTo(minor == 0 ? STALE_CLIENTID : BADSESSION);
    client.establish(1);
    assertFails(minor == 0 ? STALE_STATEID : BAD_STATEID, file::read);
  }

  @WithAndWithoutSessions
  void slowClientKeepsItsLockWhileOthersOpenAndWrite(int minor) throws IOException {
    Nfs4Client holder = client(minor);
    Bytes file = openFile(holder).lockAll().handle();
    restart();
    Nfs4Client other = client(minor);
    OpenFile wanted = openFile(other).write(0, "a");
    other.on(file, write(ANONYMOUS, 1, "b"));
    assertFails(GRACE, wanted::lockAll);
    assertFails(GRACE, () -> other.on(file, lockt(SHARED, 0, 1, other.newOwner())));
    assertFails(GRACE, () -> other.open(root, guarded("b"), BOTH, WRITE));

    pass(LEASE.minusSeconds(1));
    assertFails(GRACE, wanted::lockAll);
    assertThat(reclaim(comeBack(holder), file).reclaimLock().read()).isEqualTo("ab");
    holder.finishReclaims();
    passLease(holder, other);
    assertFails(DENIED, wanted::lockAll);
    assertFails(NO_GRACE, () -> reclaim(holder, file));
  }

  @WithAndWithoutSessions
  void clientThatReturnsInTheThirdLeaseKeepsItsLockAndItsRemovedFile(int minor) throws IOException {
    Nfs4Client holder = client(minor);
    Bytes file = openFile(holder).write(0, "a").lockAll().handle();
    holder.on(file, commit());
    client(minor).on(root, remove(FILE));
    restart();

    pass(LEASE.multipliedBy(3).minusSeconds(1));
    assertThat(reclaim(comeBack(holder), file).reclaimLock().read()).isEqualTo("a");
    holder.finishReclaims();
    pass(Duration.ofSeconds(1));
    Nfs4Client other = client(minor);
    assertFails(DENIED, () -> other.on(file, lockt(SHARED, 0, 1, other.newOwner())));
  }

  @Test
  void clientThatCannotSayItHasFinishedGetsALeaseFromItsReturn() throws IOException {
    Nfs4Client holder = client(0);
    openFile(holder).lockAll();
    restart();

    pass(LEASE);
    comeBack(holder);
    pass(LEASE.minusSeconds(1));
    assertThat(service.isInGrace()).isTrue();
    pass(Duration.ofSeconds(1));
    assertThat(service.isInGrace()).isFalse();
  }

  @WithAndWithoutSessions
  void lostLockIsLoggedAsAWarningWithoutTheNodesSecret(int minor) throws IOException {
    Nfs4Client absent = newcomer(minor, "node-1#secret").finishReclaims();
    Bytes file = openFile(absent).lockAll().handle();
    restart();

    try (var log = new CapturedLog(Grace.class)) {
      pass(LEASE.multipliedBy(3));
      assertFails(NO_GRACE, () -> reclaim(comeBack(absent), file));
      assertThat(log.warnings())
          .hasSize(2)
          .allMatch(line -> line.startsWith("Client node-1 ") && line.contains("has lost"));
    }
  }

  @Test
  void clientThatWasCutOffHalfwayReclaimsOnlyThatHalfAfterTheNextRestart() throws IOException {
    Nfs4Client holder = client(0);
    Bytes file = openFile(holder).lock(EXCLUSIVE, 0, 10).lock(EXCLUSIVE, 20, 10).handle();
    Bytes denied = holder.open(root, guarded("b"), BOTH, WRITE).handle();
    restart();
    reclaim(comeBack(holder), file).reclaimLock(0, 10);
    passLease();
    openFile(client(0)).lock(EXCLUSIVE, 20, 10).close();

    for (int restarts = 0; restarts < 2; restarts++) {
      restart();
      OpenFile open = reclaim(comeBack(holder), file).reclaimLock(0, 5);
      assertFails(NO_GRACE, () -> open.reclaimLock(20, 10));
      assertFails(NO_GRACE, () -> holder.open(denied, PREVIOUS, BOTH, WRITE));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatAClientTakesAfterGraceIsReclaimedAfterTheNextRestart(boolean denies) throws IOException {
    Nfs4Client holder = client(0);
    Bytes file = openFile(holder, READ, READ).handle();
    restart();
    comeBack(holder).open(file, PREVIOUS, READ, READ);
    passLease(holder);
    OpenFile later = holder.open(root, guarded("b"), BOTH, denies ? WRITE : NONE);
    if (!denies) {
      later.lockAll();
    }
    restart();

    comeBack(holder).open(later.handle(), PREVIOUS, BOTH, denies ? WRITE : NONE).reclaimLock();
    Nfs4Client other = client(0);
    pass(LEASE);
    assertFails(DENIED, () -> other.on(later.handle(), lockt(SHARED, 0, 1, other.newOwner())));
  }

  @WithAndWithoutSessions
  void machineThatIsTrustedLessCannotReturnInAClientsName(int minor) throws IOException {
    export("/ 127.0.0.1(rw,no_root_squash) 127.0.0.2(ro)");
    Nfs4Client holder = client(minor);
    Bytes file = openFile(holder).lockAll().handle();
    restart();

    var rpc = new RpcClient(service.address(), InetAddress.getByName("127.0.0.2"));
    try (var connection = new Nfs4Connection(rpc, minor)) {
      assertFails(DELAY, () -> new Nfs4Client(connection, minor, holder.name()).establish(2));
    }
    reclaim(comeBack(holder), file).reclaimLock();
  }

  @Test
  void graceEndsAsSoonAsEveryClientHasFinished() throws IOException {
    Nfs4Client first = client(1);
    Nfs4Client second = client(2);
    Bytes file = openFile(first).handle();
    openFile(second);
    restart();
    OpenFile wanted = openFile(client(1));
    comeBack(first).finishReclaims();
    assertFails(NO_GRACE, () -> reclaim(first, file));
    assertStatus(COMPLETE_ALREADY, first.send(RECLAIM_COMPLETE));
    assertFails(GRACE, wanted::lockAll);
    comeBack(second).finishReclaims();
    wanted.lockAll();
  }

  @Test
  void finishingOneFileSystemEndsNothing() throws IOException {
    Nfs4Client holder = client(1);
    Bytes file = openFile(holder).lockAll().handle();
    restart();
    assertStatus(NOFILEHANDLE, comeBack(holder).send(RECLAIM_COMPLETE_ONE_FS));
    holder.on(root, RECLAIM_COMPLETE_ONE_FS);
    assertFails(GRACE, openFile(client(1))::lockAll);
    reclaim(holder, file).reclaimLock();
  }

  @Test
  void clientWithSessionsOpensNothingNewBeforeItHasFinished() {
    Nfs4Client client = newcomer(1);
    assertFails(GRACE, () -> openFile(client));
    openFile(client.finishReclaims());
  }

  @Test
  void recordedDenyModeHoldsBackOpensUntilItsClientHasFinished() throws IOException {
    openFile(client(1), "b");
    Nfs4Client denier = client(1);
    Bytes file = openFile(denier, BOTH, WRITE).handle();
    restart();
    Nfs4Client other = client(0);
    assertFails(GRACE, () -> openFile(other));
    assertFails(GRACE, () -> other.on(file, write(ANONYMOUS, 0, "a")));

    comeBack(denier).open(file, PREVIOUS, BOTH, WRITE);
    denier.finishReclaims();
    assertFails(SHARE_DENIED, () -> openFile(other));
    assertFails(GRACE, openFile(other, "b").write(0, "a")::lockAll);
  }

  @Test
  void denyModeIsStillExpectedAfterARestartInTheMiddleOfReclaims() throws IOException {
    Nfs4Client denier = client(1);
    Bytes plain = openFile(denier, "b").handle();
    Bytes file = openFile(denier, BOTH, WRITE).handle();
    restart();
    reclaim(comeBack(denier), plain);
    restart();
    assertFails(GRACE, () -> openFile(client(1)));
    comeBack(denier).open(file, PREVIOUS, BOTH, WRITE);
  }

  @WithAndWithoutSessions
  void onlyARecordedClientAsTheSameUserReclaims(int minor) throws IOException {
    Nfs4Client holder = client(minor);
    Bytes file = openFile(holder).handle();
    restart();
    assertFails(NO_GRACE, () -> reclaim(newcomer(minor), file));
    holder.moveTo(connect(minor).as(USER)).establish(1);
    assertFails(NO_GRACE, () -> reclaim(holder, file));
  }

  @Test
  void secondReclaimOfOneLockIsAConflict() throws IOException {
    Nfs4Client first = client(1);
    Nfs4Client second = client(1);
    Bytes file = openFile(first).lockAll().handle();
    openFile(second);
    restart();
    reclaim(comeBack(first), file).reclaimLock();
    assertFails(RECLAIM_CONFLICT, reclaim(comeBack(second), file)::reclaimLock);
  }

  @Test
  void reclaimThatConflictedIsRefusedAfterTheNextRestart() throws IOException {
    Nfs4Client winner = client(0);
    Nfs4Client loser = client(0);
    Bytes locked = openFile(winner).lockAll().handle();
    Bytes denied = winner.open(root, guarded("b"), BOTH, WRITE).handle();
    openFile(loser);
    restart();
    reclaim(comeBack(winner), locked).reclaimLock();
    winner.open(denied, PREVIOUS, BOTH, WRITE);
    assertFails(RECLAIM_CONFLICT, reclaim(comeBack(loser), locked)::reclaimLock);
    assertFails(RECLAIM_CONFLICT, () -> loser.open(denied, PREVIOUS, BOTH, WRITE));
    passLease(winner, loser);
    restart();

    assertFails(NO_GRACE, reclaim(comeBack(loser), locked)::reclaimLock);
    assertFails(NO_GRACE, () -> loser.open(denied, PREVIOUS, BOTH, WRITE));
    reclaim(comeBack(winner), locked).reclaimLock();
    winner.open(denied, PREVIOUS, BOTH, WRITE);
  }

  /** The first edge condition. */
  @WithAndWithoutSessions
  void clientThatLostItsLockToAnotherCannotReclaimIt(int minor) throws IOException {
    Nfs4Client loser = client(minor);
    Bytes file = openFile(loser).lockAll().handle();
    passLease();
    openFile(client(minor)).lockAll().unlock(0, TO_END);
    restart();
    assertFails(NO_GRACE, () -> reclaim(comeBack(loser), file));
  }

  /** The second edge condition. */
  @WithAndWithoutSessions
  void clientThatMissedOneGracePeriodCannotReclaimInTheNext(int minor) throws IOException {
    Nfs4Client absent = client(minor);
    Bytes file = openFile(absent).lockAll().handle();
    restart();
    pass(LEASE.multipliedBy(3));
    openFile(client(minor)).lockAll().unlock(0, TO_END);
    restart();
    assertFails(NO_GRACE, () -> reclaim(comeBack(absent), file));
  }

  @Test
  void clientThatNeverFinishedCannotReclaimInTheNextGracePeriod() throws IOException {
    Nfs4Client slow = client(1);
    Bytes file = openFile(slow).lockAll().handle();
    restart();
    reclaim(comeBack(slow), file);
    passLease(slow);
    passLease(slow);
    passLease(slow);
    openFile(client(1)).lockAll().unlock(0, TO_END);
    restart();
    assertFails(NO_GRACE, () -> reclaim(comeBack(slow), file));
  }

  @WithAndWithoutSessions
  void lapsedClientThatLostNothingReclaimsAfterEachRestart(int minor) throws IOException {
    Nfs4Client holder = client(minor);
    Bytes file = openFile(holder).lockAll().handle();
    for (int restarts = 0; restarts < 2; restarts++) {
      pass(LEASE.multipliedBy(3));
      restart();
      reclaim(comeBack(holder), file).reclaimLock();
      holder.finishReclaims();
    }
    passLease(holder);
    assertFails(DENIED, openFile(client(minor))::lockAll);
  }

  @Test
  void busyClientProlongsGraceToThreeLeasesAtMost() throws IOException {
    Nfs4Client busy = client(0);
    Bytes file = openFile(busy).handle();
    restart();
    comeBack(busy);
    for (int second = 0; second < 3 * LEASE.toSeconds(); second++) {
      reclaim(busy, file);
      pass(Duration.ofSeconds(1));
    }
    assertFails(NO_GRACE, () -> reclaim(busy, file));
  }

  @Test
  void removedFileSurvivesACrashOnlyIfItIsReclaimed() throws IOException {
    Nfs4Client holder = client(1);
    Bytes before = openFile(holder, "before").write(0, "a").handle();
    Bytes during = openFile(holder, "during").write(0, "b").handle();
    Bytes unclaimed = openFile(holder, "unclaimed").handle();
    Stream.of(before, during).forEach(file -> holder.on(file, commit()));
    assertStatus(OK, client(1).send(putfh(root), remove("before"), remove("unclaimed")));
    restart(storage::crashAndRestart, 1 << 30);
    client(1).on(root, remove("during"));

    comeBack(holder);
    List<OpenFile> files = List.of(reclaim(holder, before), reclaim(holder, during));
    holder.finishReclaims();
    awaitGone(holder, unclaimed);
    assertThat(files).extracting(OpenFile::read).containsExactly("a", "b");
    files.forEach(OpenFile::close);
    files.forEach(file -> awaitGone(holder, file.handle()));
  }

  private Nfs4Client comeBack(Nfs4Client client) {
    return client.moveTo(connect(client.minorVersion())).establish(1);
  }

  private static OpenFile reclaim(Nfs4Client client, Bytes file) {
    return client.open(file, PREVIOUS, BOTH, NONE);
  }
}
