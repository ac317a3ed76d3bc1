package pgnfs.nlm;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Hold;
import pgnfs.fs.Unavailable;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ByteRange;
import pgnfs.lock.LockOwner;
import pgnfs.lock.LockTable;
import pgnfs.lock.RangeLock;
import pgnfs.lock.TooManyLocks;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/**
 * What each NLM process holds and waits for, kept in step with the lock table. Nothing here waits
 * while it holds the monitor.
 *
 * <p>When a blocked lock comes free, it is taken for the waiter and <em>offered</em>. If the host
 * refuses, cancels or cannot be called, the process gets back just what it had before. An offer
 * that was sent but not answered stands, because the host may be using the lock. If it is not, it
 * will ask again, cancel or restart, and each of those settles the offer.
 */
final class HostLocks {
  private record Key(FileHandle file, LockOwner owner) {}

  /**
   * What one process holds and waits for on one file. It lasts while there is a lock or a waiter.
   */
  private record Holding(FileHandle file, Owner owner, Hold hold, Map<RangeLock, Waiter> waiters) {}

  private final class Waiter implements Callbacks.Offer {
    final Holding holding;
    final RangeLock wanted;
    final LockRequest request;
    final Bytes cookie;

    /** What the process had in the range before the offer, or null if there is none yet. */
    @Nullable List<RangeLock> before;

    boolean isCallbackInFlight;

    Waiter(Holding holding, RangeLock wanted, LockRequest request, Bytes cookie) {
      this.holding = holding;
      this.wanted = wanted;
      this.request = request;
      this.cookie = cookie;
    }

    @Override
    public boolean begin() {
      synchronized (HostLocks.this) {
        isCallbackInFlight = waiters.containsKey(cookie);
        return isCallbackInFlight;
      }
    }

    @Override
    public void end() {
      synchronized (HostLocks.this) {
        isCallbackInFlight = false;
        HostLocks.this.notifyAll();
      }
    }

    @Override
    public void answer(boolean accepted) {
      answerOffer(request.host().address(), cookie, accepted);
    }
  }

  private final LockTable table;
  private final Hosts hosts;
  private final Shares shares;
  private final Callbacks callbacks;
  private final int maxHoldings;
  private final int maxWaiters;

  // Guarded by this.
  private final Map<Key, Holding> holdings = new HashMap<>();
  private final Map<Bytes, Waiter> waiters = new HashMap<>();
  private long nextCookie = ThreadLocalRandom.current().nextLong();

  HostLocks(
      LockTable table,
      Hosts hosts,
      Shares shares,
      Callbacks callbacks,
      int maxHoldings,
      int maxWaiters) {
    this.table = table;
    this.hosts = hosts;
    this.shares = shares;
    this.callbacks = callbacks;
    this.maxHoldings = maxHoldings;
    this.maxWaiters = maxWaiters;
  }

  /** Takes a lock or starts to wait for it. Takes over the hold on its file. */
  synchronized Status lock(FileHandle file, Hold hold, LockRequest request) {
    Holding holding = open(file, request.lock().owner(), hold);
    try {
      RangeLock wanted = request.lock().wanted(request.exclusive());
      if (table.lock(file, wanted) == null) {
        Optional.ofNullable(holding.waiters().get(wanted)).ifPresent(this::forget);
        settleOffers(holding, wanted.range());
        return Status.GRANTED;
      }
      if (!request.waits() || request.reclaims()) {
        return Status.DENIED;
      }
      if (!holding.waiters().containsKey(wanted)) {
        startWaiting(holding, wanted, request);
      }
      return Status.BLOCKED;
    } finally {
      closeIfEmpty(holding);
    }
  }

  synchronized void unlock(FileHandle file, Owner owner, ByteRange range) {
    awaitDeliveries(new Key(file, owner), range);
    Holding holding = holdings.get(new Key(file, owner));
    if (holding != null) {
      table.unlock(file, owner, range);
      settleOffers(holding, range);
      closeIfEmpty(holding);
    }
  }

  /** Ends a wait. It is denied if the process has the lock by now, and Linux then unlocks. */
  synchronized Status cancel(FileHandle file, RangeLock wanted) {
    var key = new Key(file, wanted.owner());
    awaitDeliveries(key, wanted.range());
    Holding holding = holdings.get(key);
    Waiter waiter = holding == null ? null : holding.waiters().get(wanted);
    if (waiter == null) {
      return table.holds(file, wanted) ? Status.DENIED : Status.GRANTED;
    }
    end(waiter, /* keepsLock= */ false);
    return Status.GRANTED;
  }

  /** Takes a host's answer to an offer. One that has been settled meanwhile is left alone. */
  synchronized void answerOffer(InetAddress from, Bytes cookie, boolean accepted) {
    Waiter waiter = waiters.get(cookie);
    if (waiter != null && waiter.before != null && waiter.request.host().address().equals(from)) {
      end(waiter, accepted);
    }
  }

  /**
   * Notes the NSM state number in a LOCK. A new number means that the host has restarted, and so
   * frees its locks. The caller has retained the host.
   */
  synchronized void noteState(HostId host, int state) {
    boolean known = hosts.knowsState(host);
    if (state != 0 && hosts.changeState(host, state) && known) {
      freeAll(host);
    }
  }

  /** Takes a notice of a restart. A late or repeated one must spare the locks taken since. */
  synchronized void noteRestart(HostId host, int state) {
    if (hosts.changeState(host, state)) {
      freeAll(host);
    }
  }

  synchronized void freeAll(HostId host) {
    shares.freeAll(host);
    for (Holding holding : List.copyOf(holdings.values())) {
      if (holding.owner().host().equals(host)) {
        List.copyOf(holding.waiters().values()).forEach(this::forget);
        table.unlock(holding.file(), holding.owner(), ByteRange.ALL);
        closeIfEmpty(holding);
      }
    }
  }

  /** Returns an owner that stands in the way of each waiter. */
  synchronized Set<LockOwner> blockers() {
    return waiters.values().stream()
        .flatMap(waiter -> Stream.ofNullable(table.conflict(waiter.holding.file(), waiter.wanted)))
        .map(RangeLock::owner)
        .collect(Collectors.toSet());
  }

  /**
   * Waits, with the monitor released, until no grant of this range is on its way, which the call's
   * time limit bounds. A grant that arrived after its lock was freed would satisfy the process's
   * next wait for it.
   */
  private void awaitDeliveries(Key key, ByteRange range) {
    try {
      while (Stream.ofNullable(holdings.get(key))
          .flatMap(holding -> holding.waiters().values().stream())
          .anyMatch(waiter -> waiter.isCallbackInFlight && waiter.wanted.range().overlaps(range))) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Unavailable("the server is stopping");
    }
  }

  private Holding open(FileHandle file, Owner owner, Hold hold) {
    var key = new Key(file, owner);
    Holding holding = holdings.get(key);
    if (holding != null) {
      hold.close();
      return holding;
    }
    if (holdings.size() >= maxHoldings) {
      hold.close();
      throw new Refusal(Status.DENIED_NOLOCKS);
    }
    hosts.retain(owner.host());
    holding = new Holding(file, owner, hold, new HashMap<>());
    holdings.put(key, holding);
    return holding;
  }

  private void closeIfEmpty(Holding holding) {
    if (holding.waiters().isEmpty() && !table.holdsAny(holding.file(), holding.owner())) {
      holdings.remove(new Key(holding.file(), holding.owner()));
      holding.hold().close();
      hosts.release(holding.owner().host());
    }
  }

  private void startWaiting(Holding holding, RangeLock wanted, LockRequest request) {
    var waiter =
        new Waiter(holding, wanted, request, new XdrWriter().writeLong(nextCookie++).toBytes());
    Refusal.check(waiters.size() < maxWaiters && await(waiter), Status.DENIED_NOLOCKS);
    waiters.put(waiter.cookie, waiter);
    holding.waiters().put(wanted, waiter);
  }

  private boolean await(Waiter waiter) {
    return table.await(waiter.holding.file(), waiter.wanted, () -> offer(waiter));
  }

  /** A waiter that there is no room for is dropped, and hears of it when it next asks. */
  private synchronized void offer(Waiter waiter) {
    if (!waiters.containsKey(waiter.cookie)) {
      return;
    }
    List<RangeLock> before =
        table.held(waiter.holding.file(), waiter.wanted.owner(), waiter.wanted.range());
    try {
      if (table.lock(waiter.holding.file(), waiter.wanted) == null) {
        waiter.before = before;
        callbacks.offer(waiter.request, waiter.cookie, waiter);
      } else if (!await(waiter)) {
        end(waiter, /* keepsLock= */ false);
      }
    } catch (TooManyLocks e) {
      end(waiter, /* keepsLock= */ false);
    }
  }

  /**
   * Drops the offers in a range that the process has just locked or unlocked, so that a late
   * refusal of one cannot undo that.
   */
  private void settleOffers(Holding holding, ByteRange range) {
    for (Waiter waiter : List.copyOf(holding.waiters().values())) {
      if (waiter.before != null && waiter.wanted.range().overlaps(range)) {
        forget(waiter);
      }
    }
  }

  private void end(Waiter waiter, boolean keepsLock) {
    forget(waiter);
    if (waiter.before != null && !keepsLock) {
      table.revert(waiter.holding.file(), waiter.wanted, waiter.before);
    }
    closeIfEmpty(waiter.holding);
  }

  private void forget(Waiter waiter) {
    waiters.remove(waiter.cookie);
    notifyAll();
    waiter.holding.waiters().remove(waiter.wanted);
    table.stopWaiting(waiter.holding.file(), waiter.wanted);
  }
}
