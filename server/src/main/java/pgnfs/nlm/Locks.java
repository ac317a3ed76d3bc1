package pgnfs.nlm;

import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.fs.ClientRecord;
import pgnfs.handle.FileHandle;
import pgnfs.state.Claim;
import pgnfs.state.Grace;
import pgnfs.state.LockOwner;
import pgnfs.state.LockTable;
import pgnfs.state.RangeLock;

/** The rules that come before the lock table: grace, records and lapsed leases. Calls may wait. */
record Locks(LockTable table, Grace grace, Hosts hosts, Holdings holdings) {
  @Nullable RangeLock test(FileHandle file, RangeLock wanted) {
    Refusal.check(!grace.isActive(), Status.DENIED_GRACE_PERIOD);
    return liveConflict(file, wanted);
  }

  Status lock(Target target, LockRequest request) {
    var wanted = new RangeLock(request.lock().owner(), request.lock().range(), request.exclusive());
    HostId host = request.host();
    boolean monitored = request.style() != LockRequest.Style.UNMONITORED;
    grace.noteReturn(ClientRecord.Kind.NLM, host.key());
    hosts.retain(host);
    try {
      if (monitored) {
        holdings.noteState(host, request.state());
      }
      if (request.reclaims()) {
        // A notice of our restart that came late makes a host reclaim what it has locked since.
        if (table.held(target.handle(), wanted.owner(), wanted.range()).contains(wanted)) {
          return Status.GRANTED;
        }
        Claim claim = Claim.ofLock(target.handle(), wanted.range());
        Refusal.check(grace.admitReclaim(ClientRecord.Kind.NLM, host.key(), claim), Status.DENIED);
      } else {
        Refusal.check(!grace.isActive(), Status.DENIED_GRACE_PERIOD);
        if (monitored) {
          hosts.record(host, request.local());
          grace.lift(ClientRecord.Kind.NLM, host.key());
        }
        liveConflict(target.handle(), wanted);
      }
      return holdings.lock(target.handle(), target.volume().hold(target.inode()), request);
    } finally {
      hosts.release(host);
    }
  }

  /** Frees waiters from NFSv4 clients whose leases have run out since the wait began. */
  void sweep() {
    holdings.obstacles().forEach(LockOwner::yieldIfLapsed);
    hosts.sweep();
  }

  /** Clears away conflicts with lapsed owners, and returns one that remains. */
  private @Nullable RangeLock liveConflict(FileHandle file, RangeLock wanted) {
    RangeLock conflict = table.conflict(file, wanted);
    while (conflict != null && conflict.owner().yieldIfLapsed()) {
      conflict = table.conflict(file, wanted);
    }
    return conflict;
  }
}
