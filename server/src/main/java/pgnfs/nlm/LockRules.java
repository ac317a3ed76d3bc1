package pgnfs.nlm;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.fs.Delegation.Kind;
import pgnfs.fs.Hold;
import pgnfs.lock.Claim;
import pgnfs.lock.Grace;
import pgnfs.lock.Holder;
import pgnfs.lock.LockOwner;
import pgnfs.lock.RangeLock;
import pgnfs.state.FileStates;
import pgnfs.state.Refusal;

/** The rules that come before the lock table: grace, records and lapsed leases. Calls may wait. */
record LockRules(FileStates states, Hosts hosts, HostLocks hostLocks) {
  @Nullable RangeLock test(Target file, RangeLock wanted) {
    Refusal.check(!states.grace().isActive(), Status.DENIED_GRACE_PERIOD);
    file.volume()
        .delegator()
        .recall(file.caller(), file.inode(), wanted.exclusive() ? Kind.WRITE : Kind.READ);
    return states.liveConflict(file.handle(), wanted, /* mayBlock= */ true);
  }

  Status lock(Target target, LockRequest request) {
    RangeLock wanted = request.lock().wanted(request.exclusive());
    HostId host = request.host();
    Grace grace = states.grace();
    Claim claim = Claim.ofLock(target.handle(), wanted.range());
    boolean monitored = request.style() != LockRequest.Style.UNMONITORED;
    grace.noteReturn(host.key());
    hosts.retain(host);
    try {
      if (monitored) {
        hostLocks.noteState(host, request.state());
      }
      if (request.reclaims()) {
        // If our restart notice arrives late, the host reclaims locks that it took after the
        // restart, and still has.
        if (states.locks().holds(target.handle(), wanted)) {
          return Status.GRANTED;
        }

        Refusal.check(grace.admitReclaim(host.key(), claim), Status.DENIED);
      } else {
        Refusal.check(!grace.isActive(), Status.DENIED_GRACE_PERIOD);
        if (monitored) {
          hosts.record(host, request.local());
          grace.lift(host.key());
        }
        states.liveConflict(target.handle(), wanted, /* mayBlock= */ true);
      }
      Status status = hostLocks.lock(target.handle(), hold(target, request), request);
      if (request.reclaims() && status == Status.GRANTED) {
        grace.noteReclaimed(host.key(), claim);
      }
      return status;
    } finally {
      hosts.release(host);
    }
  }

  /** The record goes first, so nobody is granted what a restart would let the host reclaim. */
  List<Holder> evict(Predicate<Holder> isChosen) {
    List<HostId> chosen = hosts.all().stream().filter(id -> isChosen.test(id.holder())).toList();
    chosen.forEach(hosts::unrecord);
    chosen.forEach(hostLocks::freeAll);
    return chosen.stream().map(HostId::holder).toList();
  }

  /** Frees waiters from NFSv4 clients whose leases have run out since the wait began. */
  void sweep() {
    hostLocks.blockers().forEach(LockOwner::yieldIfLapsed);
    hosts.sweep();
  }

  /**
   * Holds a file for as long as a process has or awaits a lock on it. It cannot be delegated
   * meanwhile, since a holder would grant itself locks.
   */
  private static Hold hold(Target file, LockRequest request) {
    Hold bar = file.volume().delegator().bar(file.inode(), Kind.WRITE);
    try {
      if (!request.reclaims()) {
        file.volume().delegator().recall(file.caller(), file.inode(), Kind.WRITE);
      }
      return file.volume().hold(file.inode()).and(bar);
    } catch (RuntimeException e) {
      bar.close();
      throw e;
    }
  }
}
