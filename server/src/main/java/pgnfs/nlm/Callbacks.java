package pgnfs.nlm;

import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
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

  /** The time in which a grant is on its way. */
  interface Delivery {
    /** Returns false if the offer has been withdrawn, so that it must not be sent. */
    boolean begin();

    void end();
  }

  private final RemotePortmapper portmapper;
  private final ExecutorService couriers;

  Callbacks(RemotePortmapper portmapper, int queued) {
    this.portmapper = portmapper;
    this.couriers = CallbackExecutor.pool("nlm-callback", queued);
  }

  /**
   * Tells a host that it has the lock it waits for.
   *
   * @param delivery brackets the call
   * @param answer hears whether the host took it, unless that is unknown or will come by
   *     GRANTED_RES
   */
  void offer(LockRequest request, Bytes cookie, Delivery delivery, Consumer<Boolean> answer) {
    Consumer<XdrWriter> arguments =
        out -> request.lock().write(out.writeOpaque(cookie).writeBoolean(request.exclusive()));
    InetAddress host = request.host().address();
    Runnable call =
        () -> {
          try {
            RpcClient manager = find(host, request.local());
            if (!delivery.begin()) {
              return;
            }
            if (request.style() == LockRequest.Style.MESSAGE) {
              manager.call(NlmProgram.GRANTED_MSG, arguments, XdrReader::remaining);
            } else {
              answer.accept(manager.call(NlmProgram.GRANTED, arguments, Callbacks::isAccepted));
            }
          } catch (RpcClient.Unanswered e) {
            LOG.debug("{} did not answer a grant.", host, e);
          } catch (IOException e) {
            LOG.debug("{} cannot be told of a grant.", host, e);
            answer.accept(false);
          } finally {
            delivery.end();
          }
        };
    if (!submit(call)) {
      answer.accept(false);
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
    couriers.shutdownNow();
  }

  private static boolean isAccepted(XdrReader results) {
    results.readOpaque(); // The cookie.
    return results.readInt() == Status.GRANTED.code();
  }

  private RpcClient find(InetAddress host, InetAddress local) throws IOException {
    return portmapper.find(host, local, NlmProgram.NUMBER, NlmProgram.VERSION);
  }

  private boolean submit(Runnable call) {
    try {
      couriers.execute(call);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }
}
