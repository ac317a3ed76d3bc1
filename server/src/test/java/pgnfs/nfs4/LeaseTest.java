package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.BADSESSION;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.EXPIRED;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.lockt;
import static pgnfs.wire.Stateid.ANONYMOUS;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.TestService;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.OpenFile;

/** What a silent client keeps, and when it loses that (RFC 8881 8.3 and 8.4.3). */
class LeaseTest extends Nfs4Fixture {
  @WithAndWithoutSessions
  void lockIsSafeForExactlyOneLeaseAfterAnyUseOfState(int minor) {
    Nfs4Client client = client(minor);
    OpenFile holder = openFile(client).lockAll();
    OpenFile other = openFile(client(minor));
    pass(LEASE);
    holder.read();
    pass(LEASE);
    assertFails(DENIED, other::lockAll);
    pass(Duration.ofNanos(1));
    other.lockAll();
    assertExpired(client);
    assertFails(minor == 0 ? EXPIRED : BADSESSION, holder::read);
  }

  @WithAndWithoutSessions
  void lapsedClientKeepsAllThatIsInNobodysWay(int minor) {
    OpenFile holder = openFile(client(minor)).lock(EXCLUSIVE, 0, 10);
    pass(Duration.ofDays(1));
    OpenFile other = openFile(client(minor)).lock(EXCLUSIVE, 10, 10).write(0, "a");
    assertThat(holder.read()).isEqualTo("a");
    assertFails(DENIED, other::lockAll);
  }

  @WithAndWithoutSessions
  void lapsedDenyModeYieldsToAnOpenWithAllItsClientsState(int minor) {
    Nfs4Client client = client(minor);
    openFile(client, BOTH, BOTH);
    openFile(client, "b").lockAll();
    passLease();
    Nfs4Client other = client(minor);
    other.open(root, existing(FILE), READ, NONE);
    assertExpired(client);
    openFile(other, "b").lockAll();
  }

  @Test
  void lapsedClientYieldsToATestOrAnAnonymousWrite() {
    Bytes locked = openFile(client(1), "b").lockAll().handle();
    Bytes denied = openFile(client(1), BOTH, BOTH).handle();
    passLease();
    Nfs4Client other = client(1);
    assertStatus(OK, other.send(putfh(locked), lockt(EXCLUSIVE, 0, 1, other.newOwner())));
    assertStatus(OK, other.send(putfh(denied), write(ANONYMOUS, 0, "a")));
  }

  @WithAndWithoutSessions
  void lapsedClientThatHoldsNothingIsForgotten(int minor) {
    Nfs4Client client = client(minor);
    openFile(client).close();
    passLease();
    assertExpired(client);
    assertThat(storage.active().clients().list()).isEmpty();
  }

  @Test
  void noLeaseRunsOutWhileTheDatabaseIsAway() throws IOException {
    // The clock that storage keeps is what is tested, so here real time has to pass.
    Duration lease = Duration.ofSeconds(3);
    service.close();
    service = TestService.start(storage.active(), settings(lease, 1 << 30));
    OpenFile holder = openFile(client(1)).lockAll();
    OpenFile other = openFile(client(1));
    holder.read();

    relay.goDown();
    Uninterruptibles.sleepUninterruptibly(lease.plusMillis(100));
    relay.comeUp();

    assertFails(DENIED, other::lockAll);
  }

  @WithAndWithoutSessions
  void deadClientKeepsARemovedFileForTenLeases(int minor) {
    Nfs4Client dead = client(minor);
    Bytes file = openFile(dead).write(0, "a").handle();
    client(minor).on(root, remove(FILE));

    pass(LEASE.multipliedBy(10));
    assertThat(service.counts().opens()).isOne();
    pass(Duration.ofSeconds(1));
    awaitGone(client(minor), file);
    assertExpired(dead);
  }

  @Test
  void fileThatIsRemovedLongAfterItsClientDiedIsFreedToo() {
    Bytes file = openFile(client(1)).handle();
    pass(Duration.ofDays(1));
    Nfs4Client other = client(1);
    other.on(root, remove(FILE));

    pass(Duration.ZERO);
    awaitGone(other, file);
  }
}
