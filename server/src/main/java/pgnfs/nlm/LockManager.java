package pgnfs.nlm;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import pgnfs.access.Resolver;
import pgnfs.fs.ClientRecord;
import pgnfs.lock.Grace;
import pgnfs.lock.Holder;
import pgnfs.portmap.RemotePortmapper;
import pgnfs.rpc.RpcProgram;
import pgnfs.state.FileStates;

/** The lock manager and the status monitor, with the state and the threads behind them. */
public final class LockManager implements AutoCloseable {
  /**
   * How locks are managed.
   *
   * @param incarnation higher at each start
   * @param lease how long the next start waits for a recorded host
   * @param heapBytes what the limits are derived from
   */
  public record Settings(
      int incarnation,
      Duration lease,
      long heapBytes,
      RemotePortmapper portmapper,
      Ticker ticker) {}

  private final Callbacks callbacks;
  private final RestartNotices notices;
  private final LockRules rules;
  private final RpcProgram nlm;
  private final RpcProgram nsm;

  public LockManager(Resolver resolver, FileStates states, Settings settings) {
    Grace grace = states.grace();
    // With the longest names, all that hosts can make takes about a sixth of the heap.
    int kibibytes = (int) (Math.min(settings.heapBytes() / 16, 1L << 30) >> 10);
    int maxHosts = kibibytes / 16;
    int maxWaiters = kibibytes / 8;
    int maxFiles = kibibytes / 2; // Pairs of an owner and a file, for locks and again for shares.
    int state = 2 * settings.incarnation() + 1; // An odd state says that a host is up.
    List<HostRecord> earlier =
        grace.earlier(ClientRecord.Kind.NLM).stream().map(HostRecord::of).toList();
    var authorizer = new LockAuthorizer(resolver);
    var hosts = new Hosts(earlier, grace, settings.lease(), settings.ticker(), maxHosts);
    callbacks = new Callbacks(settings.portmapper(), maxWaiters);
    notices = new RestartNotices(earlier, state, settings.portmapper(), grace, settings.ticker());
    var shares = new Shares(states.shares(), grace, hosts, maxFiles);
    var locks = new HostLocks(states.locks(), hosts, shares, callbacks, maxFiles, maxWaiters);
    rules = new LockRules(states, hosts, locks);
    nlm = new NlmProgram(authorizer, rules, locks, shares, callbacks);
    nsm = new NsmProgram(state, authorizer, locks);
  }

  public RpcProgram nlm() {
    return nlm;
  }

  /** Returns the status monitor, which never waits. Linux's sm-notify calls it by UDP only. */
  public RpcProgram nsm() {
    return nsm;
  }

  /** Returns the hosts that use locks, or did a moment ago, or may reclaim some. */
  public List<Holder> holders() {
    return rules.hosts().all().stream().map(HostId::holder).toList();
  }

  /** Frees all that some hosts hold and wait for, and returns them. Waits for the database. */
  public List<Holder> evict(Predicate<Holder> isChosen) {
    return rules.evict(isChosen);
  }

  /** Sends the notices that are due, and ends what has had its time. Waits for the database. */
  public void sweep() {
    notices.sweep();
    rules.sweep();
  }

  @Override
  public void close() {
    notices.close();
    callbacks.close();
  }
}
