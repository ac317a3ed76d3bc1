package pgnfs.nfs4.state;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import pgnfs.rpc.RpcConnection;
import pgnfs.xdr.XdrReader;

/**
 * Routes clients' replies to the back channels that await them. Sessions may share a connection.
 */
final class Callbacks {
  private record Call(RpcConnection connection, int xid) {}

  /** What all back channels may have queued. A notice takes up to about 1 KiB. */
  private static final int MAX_QUEUED = 8192;

  private final Semaphore room = new Semaphore(MAX_QUEUED);
  private final AtomicInteger xids = new AtomicInteger(ThreadLocalRandom.current().nextInt());
  private final Map<Call, Consumer<XdrReader>> awaited = new ConcurrentHashMap<>();

  Semaphore room() {
    return room;
  }

  void listenTo(RpcConnection connection) {
    connection.onReply(
        message -> {
          var in = new XdrReader(message);
          Consumer<XdrReader> receiver = awaited.remove(new Call(connection, in.readInt()));
          if (receiver != null) {
            receiver.accept(in);
          }
        });
  }

  /** Returns the xid for a call. The receiver gets its reply, from just after that xid. */
  int expect(RpcConnection connection, Consumer<XdrReader> receiver) {
    int xid = xids.incrementAndGet();
    awaited.put(new Call(connection, xid), receiver);
    return xid;
  }

  void forget(RpcConnection connection, int xid) {
    awaited.remove(new Call(connection, xid));
  }
}
