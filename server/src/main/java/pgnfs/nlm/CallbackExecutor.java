package pgnfs.nlm;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import pgnfs.base.Daemons;

/** Makes the pools that call hosts. */
final class CallbackExecutor {
  /** A dead host keeps a thread for seconds, and must not delay the living. Idle threads end. */
  private static final int THREADS = 64;

  private CallbackExecutor() {}

  /** Returns a pool that rejects work once its queue is full. */
  static ExecutorService pool(String name, int queued) {
    var pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(queued),
            Daemons.named(name + "-%d"));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
