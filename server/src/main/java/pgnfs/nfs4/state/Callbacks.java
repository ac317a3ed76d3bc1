package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import pgnfs.rpc.RpcConnection;
import pgnfs.xdr.XdrReader;

/**
 * Routes clients' replies to the back channels that await them. Sessions may share a connection.
 */
final class Callbacks {
  private record Call(RpcConnection connection, int xid) {}

  /** Gets a reply, from just after its xid. */
  interface Receiver {
    void receive(int xid, XdrReader reply);
  }

  /** The hints that all back channels may have queued. One takes up to about 1 KiB. */
  private static final int MAX_QUEUED = 8192;

  private final Semaphore room = new Semaphore(MAX_QUEUED);
  private final AtomicInteger xids = new AtomicInteger(ThreadLocalRandom.current().nextInt());
  private final Map<Call, Receiver> awaited = new ConcurrentHashMap<>();

  private final Ticker ticker;

  Callbacks(Ticker ticker) {
    this.ticker = ticker;
  }

  long now() {
    return ticker.read();
  }

  Semaphore room() {
    return room;
  }

  void listenTo(RpcConnection connection) {
    connection.onReply(
        message -> {
          var in = new XdrReader(message);
          int xid = in.readInt();
          Receiver receiver = awaited.remove(new Call(connection, xid));
          if (receiver != null) {
            receiver.receive(xid, in);
          }
        });
  }

  /** Returns the xid for a call whose reply the receiver is to get. */
  int expect(RpcConnection connection, Receiver receiver) {
    int xid = xids.incrementAndGet();
    awaited.put(new Call(connection, xid), receiver);
    return xid;
  }

  void forget(RpcConnection connection, int xid) {
    awaited.remove(new Call(connection, xid));
  }
}
