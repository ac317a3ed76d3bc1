package pgnfs.nlm;

import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
import pgnfs.portmap.RemotePortmapper;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Calls hosts' lock managers. A call goes to the address that the host called from, and comes from
 * the one that it called: Linux refuses a grant from any other. No method waits.
 */
final class Callbacks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Callbacks.class);

  // A host runs the same program as this server. These two procedures are called only on a host.
  static final int PROGRAM = 100_021;
  static final int VERSION = 4;
  private static final int GRANTED = 5;
  private static final int GRANTED_MSG = 10;

  /** A grant that is being sent. Its call lies between {@link #begin} and {@link #end}. */
  interface Offer {
    /** Returns false if the offer has been withdrawn, so that it must not be sent. */
    boolean begin();

    /** Hears whether the host took it, unless that is unknown or will come by GRANTED_RES. */
    void answer(boolean accepted);

    void end();
  }

  /** A dead host keeps a thread for seconds, and must not delay the living. Idle threads end. */
  static final int THREADS = 64;

  private final RemotePortmapper portmapper;
  private final ThreadPoolExecutor executor;

  Callbacks(RemotePortmapper portmapper, int queued) {
    this.portmapper = portmapper;
    this.executor = Daemons.pool("nlm-callback-%d", THREADS, queued);
    executor.setRejectedExecutionHandler(new ThreadPoolExecutor.AbortPolicy());
  }

  /** Tells a host that it has the lock it waits for. */
  void offer(LockRequest request, Bytes cookie, Offer offer) {
    Consumer<XdrWriter> arguments =
        out -> request.lock().write(out.writeOpaque(cookie).writeBoolean(request.exclusive()));
    InetAddress host = request.host().address();
    Runnable call =
        () -> {
          try {
            RpcClient manager = find(host, request.local());
            if (!offer.begin()) {
              return;
            }
            if (request.style() == LockRequest.Style.MESSAGE) {
              manager.call(GRANTED_MSG, arguments, XdrReader::remaining);
            } else {
              offer.answer(manager.call(GRANTED, arguments, Callbacks::isAccepted));
            }
          } catch (RpcClient.Unanswered e) {
            LOG.debug("{} did not answer a grant.", host, e);
          } catch (IOException e) {
            LOG.debug("{} cannot be told of a grant.", host, e);
            offer.answer(false);
          } finally {
            offer.end();
          }
        };
    if (!submit(call)) {
      offer.answer(false);
    }
  }

  /** Sends the results of a _MSG procedure. If they are lost, the host asks again. */
  void sendResults(RpcCall message, int procedure, Bytes results) {
    InetAddress host = message.client();
    InetAddress local = message.connection().local();
    submit(
        () -> {
          try {
            find(host, local).call(procedure, out -> out.writeFixed(results), XdrReader::remaining);
          } catch (IOException e) {
            LOG.debug("{} may not have got its results.", host, e);
          }
        });
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }

  private static boolean isAccepted(XdrReader results) {
    results.readOpaque(); // The cookie.
    return results.readInt() == Status.GRANTED.code();
  }

  private RpcClient find(InetAddress host, InetAddress local) throws IOException {
    return portmapper.find(host, local, PROGRAM, VERSION);
  }

  private boolean submit(Runnable call) {
    try {
      executor.execute(call);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }
}
