package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Wait;
import pgnfs.cli.service.TestHoldings;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.LockView;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.wire.RpcClient;

/** An operator takes away what a dead host holds. */
class EvictionTest extends NlmFixture {
  @Test
  void waiterIsOfferedTheLockOfAnEvictedHost() throws Exception {
    assertThat(ann.range(10, 5).lock()).isEqualTo(GRANTED);
    assertThat(bob.await()).isEqualTo(BLOCKED);
    List<LockView> locks = TestHoldings.of(storage, service, null).locks().rows();
    assertThat(locks).extracting(lock -> lock.client().name()).containsExactly("ann", "bob");
    assertThat(locks).extracting(LockView::last).containsExactly(BigInteger.valueOf(14), null);
    assertThat(locks).extracting(LockView::waitsFor).containsExactly(null, locks.get(0).client());
    assertThat(locks).extracting(lock -> lock.file().path()).containsOnly("/" + name);

    assertThat(TestHoldings.evict(service, "ann"))
        .containsExactly(new Eviction("default", "127.0.0.1", "ann", "nlm", 1, 0, 0));

    fake.await(Locker.NLM, 5);
    assertThat(ann.lock()).isEqualTo(DENIED);
  }

  @Test
  void nameOrAddressThatFitsSeveralMachinesEvictsNobody() throws IOException {
    try (var elsewhere = new RpcClient(service.address(), InetAddress.getByName("127.0.0.2"))) {
      var successor = new Locker(elsewhere, "ann", 1, file, 1, 1);
      assertThat(ann.range(0, 1).lock()).isEqualTo(GRANTED);
      assertThat(successor.lock()).isEqualTo(GRANTED);
      assertThat(bob.range(2, 1).lock()).isEqualTo(GRANTED);

      assertThatThrownBy(() -> TestHoldings.evict(service, "ann"))
          .hasMessageEndingWith("'ann@127.0.0.1', 'ann@127.0.0.2'.");
      assertThatThrownBy(() -> TestHoldings.evict(service, "127.0.0.1"))
          .hasMessageEndingWith("'ann@127.0.0.1', 'bob@127.0.0.1'.");
      assertThat(service.counts().locks()).isEqualTo(3);

      TestHoldings.evict(service, "ann@127.0.0.1");

      assertThat(bob.range(0, 1).lock()).isEqualTo(GRANTED);
      assertThat(bob.range(1, 1).lock()).isEqualTo(DENIED);
    }
  }

  @Test
  void evictedHostReclaimsNothingAfterARestart() throws IOException {
    assertThat(ann.range(0, 1).lock()).isEqualTo(GRANTED);
    assertThat(bob.range(1, 1).lock()).isEqualTo(GRANTED);
    TestHoldings.evict(service, "ann");

    restart();

    assertThat(ann.range(0, 1).reclaim()).isEqualTo(DENIED);
    assertThat(bob.range(1, 1).reclaim()).isEqualTo(GRANTED);
  }

  @Test
  void evictingTheHostThatAGracePeriodWaitsForEndsIt() throws IOException {
    assertThat(ann.lock()).isEqualTo(GRANTED);
    restart();
    assertThat(bob.lock()).isEqualTo(GRACE);
    assertThat(service.pendingCalls()).extracting(PendingCall::obstacle).contains(Wait.Kind.GRACE);
    assertThat(service.awaitedClients()).containsExactly("ann@127.0.0.1");

    TestHoldings.evict(service, "ann@127.0.0.1");

    assertThat(bob.lock()).isEqualTo(GRANTED);
  }
}
