package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import pgnfs.cli.service.TestHoldings;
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

    assertThat(holdings(dead.name()).evict())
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

    assertThat(holdings(held.client().name()).evict().get(0).delegations()).isOne();

    assertThat(tryOpen(client(1), FILE, StateOps.BOTH)).isEqualTo(Nfs4Status.OK);
  }

  @WithAndWithoutSessions
  void evictingTheClientThatAGracePeriodWaitsForEndsIt(int minor) throws IOException {
    openFile(client(minor)).lockAll();
    restart();
    assertThat(holdings("192.0.2.1").evict()).isEmpty();
    assertThat(service.isInGrace()).isTrue();

    assertThat(holdings("127.0.0.1").evict()).hasSize(1);

    assertThat(service.isInGrace()).isFalse();
  }

  private Holdings holdings(@Nullable String client) {
    return TestHoldings.of(storage, service, client);
  }
}
