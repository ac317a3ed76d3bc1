package pgnfs.write;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import pgnfs.base.Bytes;
import pgnfs.fs.Delegation;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.Hold;

/**
 * Honours the delegations that an earlier process recorded. Their clients go on using them until
 * they notice the restart, and cannot be called before. They must be known before any volume
 * recovers, or {@code pgnfs.sync} would not wait for them.
 */
public final class InheritedDelegations {
  /** A program that has begun no grace period by now serves no client that could reclaim. */
  private static final Duration WAIT_FOR_GRACE = Duration.ofMinutes(1);

  private final Map<Bytes, List<Hold>> byClient = new ConcurrentHashMap<>();
  private final Delegations.All delegations;
  private final GracePeriod grace;
  private final Ticker ticker;
  private final long start;

  public InheritedDelegations(Delegations.All delegations, GracePeriod grace, Ticker ticker) {
    this.delegations = delegations;
    this.grace = grace;
    this.ticker = ticker;
    start = ticker.read();
  }

  /** Takes a record, before any other thread uses this. */
  public void add(DelegationRecord record) {
    DelegationRecord.Key key = record.key();
    if (key.kind() == DelegationRecord.Kind.REVOKED) {
      return;
    }
    Delegation.Kind kind = Delegation.Kind.valueOf(key.kind().name());
    var delegation = new Delegation(kind, key.client(), hasChanged -> {});
    Delegations volume = delegations.of(key.volume());
    List<Hold> holds = byClient.computeIfAbsent(key.client(), client -> new ArrayList<>());
    long first = key.block() * DelegationRecord.BLOCK;
    record.bits().stream().forEach(bit -> holds.add(volume.inherit(first + bit, delegation)));
  }

  public void end(Bytes client) {
    List<Hold> holds = byClient.remove(client);
    if (holds != null) {
      holds.forEach(Hold::close);
    }
  }

  /** Ends them all once nobody can reclaim any more. */
  public void tidy() {
    boolean isLate = ticker.read() - start > WAIT_FOR_GRACE.toNanos();
    if (grace.mayDeleteInherited() || (isLate && !grace.holdsAll())) {
      byClient.keySet().forEach(this::end);
    }
  }
}
