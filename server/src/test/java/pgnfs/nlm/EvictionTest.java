package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.cli.service.TestHoldings;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.LockView;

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

    assertThat(TestHoldings.of(storage, service, "ann").evict())
        .containsExactly(new Eviction("default", "127.0.0.1", "ann", "nlm", 1, 0, 0));

    fake.await(Locker.NLM, 5);
    assertThat(ann.lock()).isEqualTo(DENIED);
  }

  @Test
  void evictedHostReclaimsNothingAfterARestart() throws IOException {
    assertThat(ann.range(0, 1).lock()).isEqualTo(GRANTED);
    assertThat(bob.range(1, 1).lock()).isEqualTo(GRANTED);
    TestHoldings.of(storage, service, "ann").evict();

    restart();

    assertThat(ann.range(0, 1).reclaim()).isEqualTo(DENIED);
    assertThat(bob.range(1, 1).reclaim()).isEqualTo(GRANTED);
  }

  @Test
  void evictingTheHostThatAGracePeriodWaitsForEndsIt() throws IOException {
    assertThat(ann.lock()).isEqualTo(GRANTED);
    restart();
    assertThat(bob.lock()).isEqualTo(GRACE);

    TestHoldings.of(storage, service, "ann").evict();

    assertThat(bob.lock()).isEqualTo(GRANTED);
  }
}
