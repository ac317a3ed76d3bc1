package pgnfs.nfs4.state;

import com.google.common.collect.Lists;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.lock.LockTable;
import pgnfs.lock.RangeLock;
import pgnfs.xdr.XdrWriter;

/**
 * Tells a client that waits for a lock when to try again (RFC 8881 20.11). One of version 4.0 has
 * no session to be told by, and is among the waiters only so that an operator can see it.
 */
final class LockNotices {
  private static final int CB_NOTIFY_LOCK = 13;

  private record Wait(FileHandle file, RangeLock lock) {}

  private final Clients clients;
  private final LockTable table;
  private final Handles handles;

  /** When each wait was last renewed. A client polls at least once in a lease while it waits. */
  private final Map<Wait, Long> waits = new ConcurrentHashMap<>();

  LockNotices(Clients clients, LockTable table, Handles handles) {
    this.clients = clients;
    this.table = table;
    this.handles = handles;
  }

  void await(FileHandle file, RangeLock lock) {
    if (lock.owner() instanceof Owner owner) {
      var wait = new Wait(file, lock);
      if (table.await(file, lock, () -> send(wait, owner))) {
        waits.put(wait, clients.now());
      }
    }
  }

  /** Forgets the waits that their clients have given up. */
  void sweep() {
    waits.forEach(
        (wait, since) -> {
          boolean isGone = ((Owner) wait.lock().owner()).client.retired;
          if ((isGone || clients.isOlderThanLease(since)) && waits.remove(wait, since)) {
            table.stopWaiting(wait.file(), wait.lock());
            // If the client is still waiting after all, the notice makes it ask again.
            send(wait, (Owner) wait.lock().owner());
          }
        });
  }

  private void send(Wait wait, Owner owner) {
    waits.remove(wait);
    var out = new XdrWriter().writeInt(CB_NOTIFY_LOCK).writeOpaque(handles.encode(wait.file()));
    Bytes operation = out.writeLong(owner.clientId()).writeOpaque(owner.name()).toBytes();
    synchronized (clients) {
      for (Session session : Lists.reverse(owner.client.sessions)) {
        if (session.back().send(Callback.hint(operation))) {
          return;
        }
      }
    }
  }
}
