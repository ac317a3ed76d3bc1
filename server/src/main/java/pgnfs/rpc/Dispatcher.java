package pgnfs.rpc;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.net.Workers;

/** Runs each call's task on the right thread, and a call that changes something only once. */
record Dispatcher(Workers workers, DuplicateRequestCache duplicates) {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  /** A call's run on a worker. */
  private final class Job implements Runnable {
    final Exchange exchange;
    volatile @Nullable Thread thread;

    Job(Exchange exchange) {
      this.exchange = exchange;
    }

    @Override
    public void run() {
      thread = Thread.currentThread();
      Dispatcher.this.run(exchange, true);
    }
  }

  /** Starts a call that has memory for its reply. Runs on an I/O thread. */
  void start(Exchange exchange) {
    RequestKey key = exchange.key();
    if (exchange.task().mode() == Task.Mode.QUICK) {
      run(exchange, false);
    } else if (key == null || duplicates.begin(key, exchange)) {
      runOnWorker(exchange);
    }
  }

  List<RunningCall> running() {
    List<RunningCall> calls = new ArrayList<>();
    for (Runnable task : workers.tasks()) {
      if (task instanceof Job job && job.exchange.call() != null) {
        calls.add(new RunningCall(job.exchange.call(), job.exchange.arrival(), job.thread));
      }
    }
    return calls;
  }

  private void runOnWorker(Exchange exchange) {
    workers.execute(exchange.connection().peer().getAddress(), new Job(exchange));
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
