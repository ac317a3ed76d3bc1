package pgnfs.nlm;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.lock.Holder;
import pgnfs.lock.LockOwner;

/**
 * A process on a host. As on Linux's server, its number alone identifies it there.
 *
 * @param name the owner handle, which is only shown to others
 */
record Owner(HostId host, int processId, Bytes name) implements LockOwner {

  @Override
  public Holder holder() {
    return host.holder();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Owner that && host.equals(that.host) && processId == that.processId;
  }

  @Override
  public int hashCode() {
    return 31 * host.hashCode() + processId;
  }
}
