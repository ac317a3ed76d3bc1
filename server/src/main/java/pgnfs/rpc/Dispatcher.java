package pgnfs.rpc;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.net.Workers;

/** Runs each call's task on the right thread, and a call that changes something only once. */
record Dispatcher(Workers workers, DuplicateRequestCache duplicates) {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  /** Starts a call that has memory for its reply. Runs on an I/O thread. */
  void start(Exchange exchange) {
    RequestKey key = exchange.key();
    if (exchange.task().mode() == Task.Mode.QUICK) {
      run(exchange, false);
    } else if (key == null || duplicates.begin(key, exchange)) {
      runOnWorker(exchange);
    }
  }

  private void runOnWorker(Exchange exchange) {
    workers.execute(exchange.connection().peer().getAddress(), () -> run(exchange, true));
  }

  private void run(Exchange exchange, boolean mayBlock) {
    boolean hasReply = false;
    try {
      exchange.run(mayBlock);
      hasReply = true;
    } catch (WouldBlock e) {
      runOnWorker(exchange);
      return;
    } catch (Unavailable e) {
      // The client must send the call again, to a server that can answer it.
    } catch (Error e) {
      // Left open, the call would hold its memory and its retransmissions for ever.
      LOG.error("A call failed unexpectedly.", e);
    }
    RequestKey key = exchange.key();
    if (key != null) {
      duplicates.finish(key, hasReply ? exchange.out().toBytes() : null);
    }
    if (hasReply) {
      exchange.send();
    } else {
      exchange.drop();
    }
  }
}
