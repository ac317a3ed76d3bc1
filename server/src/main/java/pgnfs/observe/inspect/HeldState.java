package pgnfs.observe.inspect;

import com.google.common.base.Ticker;
import java.time.Duration;
import pgnfs.lock.Holder;
import pgnfs.nfs4.state.ClientAdmin;
import pgnfs.nlm.LockManager;
import pgnfs.state.FileStates;

/** Where an engine keeps what clients hold. */
public record HeldState(
    FileStates files, ClientAdmin nfs4, LockManager nlm, Ticker leaseClock, Duration lease) {
  /** Tells whether a client has a lease that has not lapsed. */
  boolean hasLease(Holder holder) {
    Long renewed = holder.renewed();
    return renewed != null && leaseClock.read() - renewed <= lease.toNanos();
  }
}
