package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.cli.service.TestHoldings;
import pgnfs.fs.ClientRecord;
import pgnfs.observe.inspect.ClientView;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.OpenView;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;

/** An operator finds a dead client, and takes away what it holds. */
class EvictionTest extends DelegationFixture {
  @WithAndWithoutSessions
  void onlyTheChosenClientLosesItsStateAndItsRecord(int minor) {
    Nfs4Client dead = client(minor);
    Nfs4Client alive = client(minor);
    openFile(dead).lockAll();
    OpenFile other = openFile(alive);
    passLease(alive);
    ClientView holder = holdings(null).locks().rows().get(0).client();
    assertThat(holder.name()).isEqualTo(dead.name());
    assertThat(holder.leaseLapsed()).isTrue();

    assertThat(TestHoldings.evict(service, dead.name()))
        .containsExactly(new Eviction("default", "127.0.0.1", dead.name(), "nfs4", 1, 1, 0));

    assertExpired(dead);
    assertThat(holdings(null).locks().rows()).isEmpty();
    assertThat(storage.active().clients().list())
        .extracting(record -> record.key().toString())
        .containsExactly(alive.name());
    other.lockAll();
  }

  @Test
  void delegationIsListedAndNeedsNoRecallOnceItsHolderIsEvicted() {
    Held held = delegate(StateOps.WRITE);
    OpenView listed = holdings(held.client().name()).opens().rows().get(0);
    assertThat(List.of(listed.kind(), listed.access(), listed.file().words()))
        .containsExactly("delegation", "write", volume + ":/" + FILE);

    assertThat(TestHoldings.evict(service, held.client().name()).get(0).delegations()).isOne();

    assertThat(tryOpen(client(1), FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.OK);
  }

  @WithAndWithoutSessions
  void evictingTheClientThatAGracePeriodWaitsForEndsIt(int minor) throws IOException {
    Nfs4Client dead = client(minor);
    openFile(dead).lockAll();
    restart();
    assertThat(TestHoldings.evict(service, "192.0.2.1")).isEmpty();
    assertThat(service.awaitedClients()).containsExactly(dead.name());

    assertThat(TestHoldings.evict(service, "127.0.0.1")).hasSize(1);

    assertThat(service.isInGrace()).isFalse();
    assertThat(service.awaitedClients()).isEmpty();
  }

  @Test
  void rebootedNodeLosesOnlyWhatItHeldBefore() {
    Nfs4Client before = node("node-1#a");
    Nfs4Client after = node("node-1#b");
    openFile(before, "old").lockAll();
    openFile(after, "new").lockAll();
    assertThatThrownBy(() -> TestHoldings.evict(service, "node-1"))
        .hasMessageContaining("2 clients are 'node-1@127.0.0.1' and each may be alive");
    passLease(after);

    assertThat(TestHoldings.evict(service, "node-1"))
        .containsExactly(new Eviction("default", "127.0.0.1", "node-1", "nfs4", 1, 1, 0));

    assertThat(holdings(null).locks().rows())
        .extracting(lock -> lock.file().path())
        .containsExactly("/new");
    assertThat(after.renew()).isEqualTo(Nfs4Status.OK);
  }

  @Test
  void nodeThatRebootedWithTheServerStaysAndIsNoLongerWaitedFor() throws IOException {
    openFile(node("node-1#a")).lockAll();
    restart();
    Nfs4Client after = node("node-1#b");

    assertThat(TestHoldings.evict(service, "node-1")).hasSize(1);

    openFile(after).lockAll();
  }

  @Test
  void awaitedClientWhoseRecordHasNoAddressIsFoundByItsName() throws IOException {
    var record =
        new ClientRecord(ClientRecord.Kind.NFS41, Bytes.utf8("old"), false, LEASE, Bytes.EMPTY);
    storage.active().clients().put(record);
    restart();
    assertThat(service.awaitedClients()).containsExactly("old");

    assertThat(TestHoldings.evict(service, "old")).hasSize(1);

    assertThat(service.isInGrace()).isFalse();
  }

  @WithAndWithoutSessions
  void waiterIsListedUntilTheLockComesFree(int minor) {
    OpenFile held = openFile(client(minor)).lockAll();
    Nfs4Client waiter = client(minor);
    OpenFile wanted = openFile(waiter);
    assertFails(Nfs4Status.DENIED, () -> wanted.lock(StateOps.EXCLUSIVE_WAIT, 0, 1));
    assertFails(Nfs4Status.DENIED, () -> wanted.lock(StateOps.EXCLUSIVE_WAIT, 0, 1));

    assertThat(holdings(waiter.name()).locks().rows())
        .singleElement()
        .matches(lock -> lock.waitsFor() != null);

    held.unlock(0, -1);
    assertThat(service.counts().lockWaiters()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "0, Linux NFSv4.0 web-1/10.0.0.1",
    "0, Linux NFSv4.0 web-1/5f3a/10.0.0.1",
    "1, Linux NFSv4.1 web-1",
    "2, Linux NFSv4.2 5f3a/web-1"
  })
  void linuxClientIsFoundByTheNameOfItsHost(int minor, String name) {
    newcomer(minor, name);

    assertThat(TestHoldings.evict(service, "web-1"))
        .extracting(Eviction::name)
        .containsExactly(name);
  }

  private Nfs4Client node(String name) {
    return newcomer(1, name).finishReclaims();
  }

  private Holdings holdings(@Nullable String client) {
    return TestHoldings.of(storage, service, client);
  }
}
